package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/campaign"
	"goldrun/internal/emutest/pc"
	"goldrun/internal/emutest/recording"
	"goldrun/internal/emutest/report"
	"goldrun/internal/emutest/report/web"
	"goldrun/internal/journal"
)

// ErrNothingCompared ends a run that can say nothing about its emulator.
var ErrNothingCompared = errors.New("no case could be compared")

// A job tests one emulator for one architecture.
type job func(*campaign.Baseline) (*campaign.Outcome, error)

// Test compares each emulator with the reference, for each architecture. If ctx is cancelled, the
// report holds what was found until then.
func Test(ctx context.Context, spec Spec) (*report.Report, error) {
	var jobs []job
	for _, arch := range spec.Arches {
		emulators, err := spec.Emulators.Open(arch)
		if err != nil {
			return nil, err
		}
		reference, err := spec.Reference.Open(arch)
		if err != nil {
			return nil, err
		}
		for _, emulator := range emulators {
			reference := reference
			if own := arch.Platform().Engine; own != nil && spec.Reference == (Reference{}) && isSameEmulator(reference, emulator) {
				reference = own
			}
			options := spec.Campaign
			options.Arch, options.Ledger = arch, spec.Journal.addRun(reference, emulator)
			jobs = append(jobs, func(baseline *campaign.Baseline) (*campaign.Outcome, error) {
				options.Baseline = baseline
				return campaign.Test(ctx, options, reference, emulator)
			})
		}
	}
	return spec.run(ctx, jobs)
}

// Replay is Test with a recording for a reference. The spec has the recording's one architecture.
func Replay(ctx context.Context, spec Spec, recorded *recording.Reader) (*report.Report, error) {
	options := spec.Campaign
	options.Arch = spec.Arches[0]
	emulators, err := spec.Emulators.Open(options.Arch)
	if err != nil {
		return nil, err
	}
	var jobs []job
	for _, emulator := range emulators {
		jobs = append(jobs, func(baseline *campaign.Baseline) (*campaign.Outcome, error) {
			options.Baseline = baseline
			if err := recorded.Rewind(); err != nil {
				return nil, err
			}
			return campaign.Replay(ctx, options, recorded, emulator)
		})
	}
	return spec.run(ctx, jobs)
}

// isSameEmulator reports whether a comparison could show nothing.
func isSameEmulator(reference, emulator emutest.Target) bool {
	return reference.Info().Emulated && emulator.Info().Emulated && reference.Info().Command == emulator.Info().Command
}

// ReadImage is Test with the results on a booted disk image for an emulator. The spec has the
// image's one architecture.
func ReadImage(ctx context.Context, spec Spec, imagePath string, batch *pc.Batch) (*report.Report, error) {
	options := spec.Campaign
	options.Arch = spec.Arches[0]
	reference, err := spec.Reference.Open(options.Arch)
	if err != nil {
		return nil, err
	}
	return spec.run(ctx, []job{func(baseline *campaign.Baseline) (*campaign.Outcome, error) {
		options.Baseline = baseline
		outcome, err := campaign.ReadImage(ctx, options, reference, filepath.Base(imagePath), batch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", imagePath, err)
		}
		return outcome, nil
	}})
}

// run does the jobs in turn, and saves and prints the report after each.
func (s Spec) run(ctx context.Context, jobs []job) (results *report.Report, err error) {
	out := s.Output
	var baseline *campaign.Baseline
	if out.Baseline != "" {
		baseline = &campaign.Baseline{Dir: filepath.Dir(report.FileAt(out.Baseline))}
		if baseline.Report, err = readEarlier(out.Baseline); err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
	}
	if err := s.Campaign.Choice.Check(s.Arches...); err != nil {
		return nil, err
	}
	unlock, err := journal.Lock(out.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.Journal.begin(out.Dir, s.Campaign.Progress); err != nil {
		return nil, err
	}
	earlier, _ := readEarlier(out.Dir)
	results = &report.Report{Format: report.Format, Goldrun: out.Version}
	for _, job := range jobs {
		outcome, err := job(baseline)
		if err != nil {
			return nil, err
		}
		run := &outcome.Run
		if run.Compared == 0 && !run.Interrupted && !s.Journal.isShard() {
			return nil, nothingCompared(run)
		}
		run.Emulator.Given = s.Emulators.given(len(results.Runs) % (len(jobs) / len(s.Arches)))
		folder := reproducerFolder(results, run, len(jobs) > len(s.Arches))
		if err := run.WriteReproducers(out.Dir, folder, outcome.Findings); err != nil {
			return nil, err
		}
		results.Runs = append(results.Runs, *run)
		page := func(w io.Writer) error { return web.Write(w, results) }
		if err := journal.Emu.Publish(out.Dir, results.Encode, page); err != nil {
			return nil, err
		}
		if earlier != nil {
			results.RemoveStale(out.Dir, earlier)
		}
		report.Summary(out.Text, run, append(out.FailOn, emutest.Defect), out.Top)
		fmt.Fprintln(out.Text)
		if ctx.Err() != nil {
			break
		}
	}
	report.SideBySide(out.Text, results.Runs, out.Top)
	if ctx.Err() == nil {
		return results, s.Journal.end()
	}
	return results, nil
}

func nothingCompared(run *report.Run) error {
	if len(run.Only)+len(run.Skip) > 0 && (run.Cases == 0 || run.Replayed) {
		return fmt.Errorf("%w: neither side executes, as %s, an instruction that --only and --skip leave", ErrNothingCompared, run.Arch)
	}
	return fmt.Errorf("%w: the code never ends, or is unsafe with any data", ErrNothingCompared)
}

// readEarlier also finds a report that this run, or one that failed, has moved aside.
func readEarlier(path string) (*report.Report, error) {
	return report.Read(cmp.Or(journal.Emu.Retired(path), path))
}

// reproducerFolder gives each of several emulators, whose findings can share ids, a folder of its own.
func reproducerFolder(results *report.Report, run *report.Run, severalEmulators bool) string {
	if !severalEmulators {
		return "repro"
	}
	name := run.Emulator.Name
	if slices.ContainsFunc(results.Runs, func(other report.Run) bool { return other.Emulator.Name == name && other.Arch == run.Arch }) {
		name = fmt.Sprintf("%s-%d", name, len(results.Runs)+1)
	}
	return path.Join("repro", name)
}
