package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/journal"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/suite"
	"goldrun/internal/terminal"
)

// Record is a line of the journal: the result of the mutant at an index.
type Record struct {
	Mutant int `json:"mutant"`
	campaign.Result
}

func (r *Record) fits(s *suite.Suite, namedTests int) bool {
	return r.Mutant >= 0 && r.Mutant < len(s.Targets) && slices.Contains(report.Statuses(), r.Status) &&
		!slices.ContainsFunc(r.Killers, func(killer int) bool { return killer < 0 || killer >= namedTests }) &&
		!slices.ContainsFunc(r.Kills, func(kill campaign.Kill) bool { return kill.Test < 0 || kill.Test >= len(s.Tests) })
}

// recall returns a journal's records, or an error if one is not of this suite.
func recall(earlier *journal.Contents, s *suite.Suite) ([]Record, error) {
	records := make([]Record, len(earlier.Records))
	namedTests := 0
	for _, golden := range s.Goldens {
		namedTests += len(golden.NamedTests(true))
	}
	for i, text := range earlier.Records {
		if err := earlier.Decode(text, &records[i]); err != nil {
			return nil, err
		}
		if !records[i].fits(s, namedTests) {
			return nil, earlier.Damaged(fmt.Errorf("record %d is not of this campaign", i+1))
		}
	}
	return records, nil
}

// judge gives a verdict to each of the shard's mutants that the journal has none for.
func (r *run) judge(ctx context.Context, header journal.Header) ([]campaign.Result, error) {
	s := r.suite
	earlier, err := journal.Begin(r.Folder, header, r.Resume, r.Notes)
	if err != nil {
		return nil, err
	}
	records, err := recall(earlier, s)
	if err != nil {
		return nil, err
	}
	known := make([]bool, len(s.Targets))
	for _, record := range records {
		known[record.Mutant] = true
	}
	work, due := s.Work(), 0
	work.Skip = func(target int) bool { return known[target] || !header.Shard.Owns(uint64(target)) }
	for target := range s.Targets {
		if !work.Skip(target) {
			due++
		}
	}
	if len(records) > 0 {
		fmt.Fprintf(r.Notes, "Resuming: %s judged, %s to go\n", terminal.Count(len(records), "mutant"), terminal.Number(due))
	}

	appender, err := earlier.Append()
	if err != nil {
		return nil, err
	}
	progress := terminal.NewProgress(r.Notes, "mutants", due)
	work.Done = func(target int, result *campaign.Result) error {
		progress.Add(1)
		// Guests print any bytes, and a verdict must come back from JSON as it went in.
		for _, text := range []*string{&result.Detail, &result.FailedTest, &result.Test} {
			*text = strings.ToValidUTF8(*text, "\ufffd")
		}
		return appender.Add(Record{target, *result})
	}
	results, err := s.Run(ctx, work)
	progress.Done()
	if closeErr := appender.Close(); err == nil {
		err = closeErr
	}
	if errors.Is(err, context.Canceled) {
		return nil, ErrInterrupted
	} else if err != nil {
		return nil, err
	}
	for _, record := range records {
		results[record.Mutant] = record.Result
	}
	return results, nil
}
