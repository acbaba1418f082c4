league_sources = files()
