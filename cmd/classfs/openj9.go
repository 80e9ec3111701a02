package main

import (
	"fmt"

	"classfs/vmshim"
	"classfs/vmshim/openj9"
	"classfs/vmshim/plan"
)

// applicationRequest returns the request for java's arguments, for a command that needs an application and its cache.
func applicationRequest(args []string) (vmshim.Request, error) {
	req := vmshim.NewRequest(args)
	j9, err := openj9.Apply(&req)
	if err != nil {
		return req, err
	}
	if j9.Utility != "" {
		return req, misusef("-Xshareclasses:%s starts no application", j9.Utility)
	}
	return req, j9.SetUpCache()
}

func runUtility(j9 *openj9.Settings) error {
	command, err := j9.UtilityCommand()
	if err != nil || command == nil {
		for _, ignored := range j9.Notes() {
			note("%s", ignored)
		}
		return err
	}
	root := newRoot()
	root.SetArgs(command)
	return root.Execute()
}

func explainUtility(j9 *openj9.Settings) error {
	command, err := j9.UtilityCommand()
	if err != nil {
		return err
	}
	if command == nil {
		fmt.Println("true")
	} else {
		fmt.Println(plan.ShellLine("classfs", command))
	}
	say("")
	say("utility:  The options ask for work on caches, so no JVM starts.")
	for _, ignored := range j9.Notes() {
		say("note:     %s", ignored)
	}
	return nil
}
