profile_files = files('default.json')
