advise_sources = files()
