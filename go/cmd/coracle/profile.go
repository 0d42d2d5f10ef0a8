package main

import (
	"fmt"
	"time"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

func printProfile(command *cobra.Command, model *paddle.Model, runs int, inputs []*paddle.Tensor) error {
	profile, err := model.Profile(command.Context(), runs, inputs...)
	if err != nil {
		return err
	}
	total := paddle.StepProfile{Description: "total", Time: time.Nanosecond}
	for _, step := range profile.Steps {
		total.Time, total.FLOPs, total.Bytes = total.Time+step.Time, total.FLOPs+step.FLOPs, total.Bytes+step.Bytes
	}
	out := command.OutOrStdout()
	fmt.Fprintln(out)
	if err := printPrecision(out, model); err != nil {
		return err
	}
	fmt.Fprintf(out, "Peak of one core with %s: %.0f GFLOP/s, %.0f GB/s\n", profile.InstructionSet, profile.PeakFLOPs/1e9, profile.PeakBytes/1e9)
	fmt.Fprintln(out, "       ms  share  GFLOP/s  of peak    GB/s  of peak  step")
	for _, step := range append(profile.Steps, total) {
		seconds := max(step.Time, time.Nanosecond).Seconds()
		flops, bytes := step.FLOPs/seconds, step.Bytes/seconds
		fmt.Fprintf(out, "%9.3f %5.1f%% %8.1f %7.0f%% %7.1f %7.0f%%  %s\n", seconds*1e3, 100*seconds/total.Time.Seconds(),
			flops/1e9, 100*flops/profile.PeakFLOPs, bytes/1e9, 100*bytes/profile.PeakBytes, step.Description)
	}
	return nil
}
