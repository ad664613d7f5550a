package runner

import (
	"cmp"
	"fmt"
	"io"

	"goldrun/internal/hostpath"
	"goldrun/internal/journal"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/console"
	"goldrun/internal/mutation/report/waiver"
	"goldrun/internal/mutation/report/web"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/source"
	"goldrun/internal/terminal"
)

// Review sets a report beside the source and an earlier campaign.
type Review struct {
	rules        []report.PathRule
	baseline     *report.Report
	baselinePath string
}

// ReadReview reads the baseline, also where a run that began has retired it.
func ReadReview(asked spec.Review) (review *Review, err error) {
	review = &Review{baselinePath: asked.Baseline}
	if review.rules, err = report.ParsePathRules(asked.SourceMaps); err != nil {
		return nil, fmt.Errorf("--source-map: %w", err)
	}
	if asked.Baseline != "" {
		if review.baseline, err = report.Read(cmp.Or(journal.Mutate.Retired(asked.Baseline), asked.Baseline)); err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
	}
	return review, nil
}

// Revisit gives a published report the source that is found elsewhere, and the baseline.
func (v *Review) Revisit(r *report.Report) {
	if len(v.rules) > 0 {
		r.LoadSources(v.rules)
	}
	v.compare(r)
}

func (v *Review) compare(r *report.Report) {
	if v.baseline != nil {
		r.Compare(v.baseline, v.baselinePath)
	}
}

// source returns the bytes of a file that debug information names, or "".
func (v *Review) source(path string) string {
	data, _ := v.readSource(path)
	return string(data)
}

func (v *Review) readSource(path string) ([]byte, error) {
	return source.Read(report.Remap(path, v.rules))
}

// publisher writes a campaign's folder.
type publisher struct {
	spec.Output
	review  *Review
	waivers []waiver.Entry
	results io.Writer
	// settle, if set, solves the mutants that no waiver has taken.
	settle func() error
}

// newPublisher reads the files that the output names. It comes before the campaign, so that a mistake
// costs no time and the baseline can be the report that is about to be replaced.
func newPublisher(output spec.Output, results io.Writer) (p *publisher, err error) {
	p = &publisher{Output: output, results: results}
	paths := output.Waivers
	if len(paths) == 0 && hostpath.Exists(waiver.DefaultFile) {
		paths = []string{waiver.DefaultFile}
	}
	for _, path := range paths {
		entries, err := waiver.ReadFile(path)
		if err != nil {
			return nil, err
		}
		p.waivers = append(p.waivers, entries...)
	}
	p.review, err = ReadReview(output.Review)
	return p, err
}

// publish completes a report, writes its files into a folder that exists, and prints its summary.
// A partial campaign has only some of the project's mutants.
func (p *publisher) publish(r *report.Report, partial bool) (*Outcome, error) {
	r.LoadSources(p.review.rules)
	waiver.Apply(r, p.waivers, partial)
	if p.settle != nil {
		if err := p.settle(); err != nil {
			return nil, err
		}
	}
	p.review.compare(r)
	if err := writeDeviceFiles(r, p.Folder); err != nil {
		return nil, err
	}
	if err := publishFiles(r, p.Folder, report.ViewFromHere(p.Folder), p.results); err != nil {
		return nil, err
	}
	return &Outcome{r, p.shortfall(r)}, nil
}

// publishFiles writes report.json and the page, and prints the summary.
func publishFiles(r *report.Report, folder string, view report.View, results io.Writer) error {
	page := func(w io.Writer) error { return web.Write(w, r, view) }
	if err := journal.Mutate.Publish(folder, r.Encode, page); err != nil {
		return err
	}
	return console.Summary(results, r, console.Options{View: view})
}

func (p *publisher) shortfall(r *report.Report) error {
	switch {
	case r.Summary.Score < float64(p.MinScore) && r.Summary.Undetected() > 0:
		return fmt.Errorf("the score, %s, is below --min-score %v", report.Percent(r.Summary.Score), p.MinScore)
	case r.Baseline != nil && r.Baseline.New > 0:
		remedy := "add tests, or use 'goldrun waive'"
		if earlier := p.review.baseline; earlier != nil && earlier.Version != r.Version {
			remedy = fmt.Sprintf("goldrun %s made that and may have had fewer mutants, so make it again; for those that are still new, %s",
				terminal.Printable(earlier.Version), remedy)
		}
		return fmt.Errorf("%s since %s; %s", terminal.Count(r.Baseline.New, "new undetected mutant"), r.Baseline.Path, remedy)
	}
	return nil
}
