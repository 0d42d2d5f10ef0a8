package server

// Routes gives each method and path, as OpenAPI writes them.
func Routes() (routes []string) {
	for _, r := range new(Server).routes() {
		switch {
		case r.label == "predict":
			routes = append(routes, r.method+" "+r.path+":predict")
		case r.path == "/{$}":
			routes = append(routes, r.method+" /")
		case r.method != "":
			routes = append(routes, r.method+" "+r.path)
		}
	}
	return routes
}
