package cli

import "slices"

// commands is in the order that help lists them.
func commands() []command {
	return slices.Concat([]command{
		demoCommand(),
		planCommand(),
		nodesCommand(),
		verifyCommand(),
		whyCommand(),
		whatifCommand(),
	}, inventoryCommands(), imageCommands(), serviceCommands())
}
