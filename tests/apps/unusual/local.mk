# Programs that do unusual things; each takes the name of a scene to play.
