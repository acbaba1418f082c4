balancer_sources = files()
balancer_dependencies = []
