package main

import (
	"fmt"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/held"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const commandList = held.List("commands.txt")

// commandFacts says what a script may rely on in a command and those under it.
func commandFacts(command *cobra.Command) []string {
	path := command.CommandPath()
	facts := []string{path}
	for _, alias := range command.Aliases {
		facts = append(facts, path+" is also called "+alias)
	}
	describe := func(flag *pflag.Flag) {
		name := path + " --" + flag.Name
		need := fmt.Sprintf("is %q by default", flag.DefValue)
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			need = "is required"
		}
		facts = append(facts, fmt.Sprintf("%s %s %s", name, flag.Value.Type(), need))
		if flag.Shorthand != "" {
			facts = append(facts, name+" is also -"+flag.Shorthand)
		}
		if flag.NoOptDefVal != "" {
			facts = append(facts, name+" alone means "+flag.NoOptDefVal)
		}
	}
	command.InitDefaultHelpFlag()
	command.LocalFlags().VisitAll(describe)
	command.InheritedFlags().VisitAll(describe)
	for _, below := range command.Commands() {
		facts = append(facts, commandFacts(below)...)
	}
	return facts
}

func TestCommandsAndFlagsAreAsListed(t *testing.T) {
	commandList.Check(t, commandFacts(rootCommand()))
}

func TestABrokenCommandOrFlagIsNoticed(t *testing.T) {
	for part, spoil := range map[string]func(serve *cobra.Command){
		"coracle serve":        func(serve *cobra.Command) { serve.Use = "listen" },
		"--http_port uint16":   func(serve *cobra.Command) { serve.Flag("http_port").Name = "port" },
		`--queue int is "128"`: func(serve *cobra.Command) { serve.Flag("queue").DefValue = "64" },
		"--timeout duration":   func(serve *cobra.Command) { serve.Flag("timeout").Value = serve.Flag("queue").Value },
		"--host string":        func(serve *cobra.Command) { _ = serve.MarkFlagRequired("host") },
		"--help is also -h":    func(serve *cobra.Command) { serve.Flags().Bool("help", false, "") },
	} {
		root := rootCommand()
		serve, _, err := root.Find([]string{"serve"})
		spoil(fixture.Must(serve, err)(t))
		commandList.Notices(t, commandFacts(root), part)
	}
}
