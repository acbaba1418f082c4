profile_files = files('4.2.json', '7.0.json', '8.0.json', 'default.json', 'paper.json')
