profile_files = files('default.json', 'paper.json')
