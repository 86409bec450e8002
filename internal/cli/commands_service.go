package cli

func serviceCommands() []command { return []command{applyCommand()} }

// readsService reports whether a command can take its nodes from a live service.
func readsService(name string) bool { return name == "plan" || name == "nodes" || name == "apply" }
