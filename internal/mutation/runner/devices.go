package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"goldrun/internal/atomicfile"
	"goldrun/internal/hostpath"
	"goldrun/internal/journal"
	"goldrun/internal/machine/device"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/peripherals"
	"goldrun/internal/mutation/report"
)

func modelsOf(tests []*Test) (models []*peripherals.Model) {
	for _, test := range tests {
		models = append(models, test.device)
	}
	return models
}

// deviceFiles must wait for the golden runs. No file takes the place of one that --device names.
func deviceFiles(tests []*Test, folder string) []*report.Device {
	return peripherals.Files(modelsOf(tests), func(name string) bool {
		return slices.ContainsFunc(tests, func(test *Test) bool {
			return test.device != nil && hostpath.Same(test.device.GivenPath, filepath.Join(folder, name))
		})
	})
}

func writeDeviceFiles(r *report.Report, folder string) error {
	for _, test := range r.Tests {
		if file := test.Device; file != nil {
			if err := atomicfile.WriteText(filepath.Join(folder, filepath.Base(file.File)), file.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

// explainPeripherals adds to the failure of a golden run how far learning came, and leaves that in the folder.
func explainPeripherals(err error, tests []*Test, out *journal.Folder) error {
	var failure *campaign.GoldenFailure
	if !errors.As(err, &failure) {
		return err
	}
	test := testNamed(tests, failure.Test)
	if test == nil || test.device == nil || test.device.Text() == "" {
		return err
	}
	file := deviceFiles(tests, out.Path)[slices.Index(tests, test)]
	path := filepath.Join(out.Path, file.File)
	if writeErr := errors.Join(out.Create(), atomicfile.WriteText(path, file.Text)); writeErr != nil {
		return errors.Join(err, writeErr)
	}
	failure.Cause += fmt.Sprintf("\n%s. To change that, edit a copy of %s and name it with --device.", test.device.Summary(), path)
	if advice := test.device.Result().Advice; advice != "" {
		failure.Cause += "\n" + advice
	}
	return err
}

// freezeDevices gives tests the rules that their campaign had, unless the program has changed since.
func (p *Past) freezeDevices(tests ...*Test) {
	for _, test := range tests {
		index := slices.IndexFunc(p.Report.Tests, func(past report.Test) bool { return past.Name == test.Name && past.Device != nil })
		isSame := func(object report.Object) bool { return object.SHA256 == test.Program.SHA256() }
		if index < 0 || test.device == nil || !slices.ContainsFunc(p.Report.Objects, isSame) {
			continue
		}
		file := p.Report.Tests[index].Device
		if given, err := device.Parse(file.File, file.Text, test.Program); err == nil {
			test.device.Freeze(given)
		}
	}
}

// LeaveDevice is for a single run: it saves the device file if there is a path for it, and adds advice to a failure.
func (t *Test) LeaveDevice(path string, failure error) error {
	if t.device == nil {
		return failure
	}
	if path != "" {
		if err := atomicfile.WriteText(path, cmp.Or(t.device.Text(), t.device.Result().Description.Text(t.Program))); err != nil {
			return fmt.Errorf("--save-device: %w", err)
		}
	}
	if advice := t.device.Result().Advice; failure != nil && advice != "" {
		return fmt.Errorf("%w\n%s", failure, advice)
	}
	return failure
}
