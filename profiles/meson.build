profile_files = files('4.2.json', '8.0.json', 'default.json', 'paper.json')
