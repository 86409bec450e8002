package cli

func inventoryCommands() []command {
	return []command{rulesCommand(), profilesCommand(), configCommand()}
}
