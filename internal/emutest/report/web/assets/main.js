/** @param {Results} report */
function main(report) {
  report.runs.forEach((run, index) => {
    Object.assign(run, {index, label: report.labels[index].emulator, referenceLabel: report.labels[index].reference});
    run.findings ??= [];
    run.tested ??= [];
    run.table ??= [];
    for (const finding of run.findings) finding.run = run;
  });
  startSite({
    tabs: [['', 'Overview'], ['map', 'Opcodes'], ['findings', 'Findings']],
    searchPath: 'findings',
    searchHint: 'Search findings, mnemonics, bytes',
    keyHelp: [['n p', 'Next and previous finding']],
    open({path, query}) {
      const [view, run, id] = path;
      if (view === '') return overview(report);
      if (view === 'map') return opcodeMap(report);
      if (view === 'findings') return filteredList(findingList(report));
      const finding = report.runs[Number(run)]?.findings.find(each => each.id === id);
      return finding ? findingView(report, finding, query.get('list') ?? '') : notFound(`This report has no ${view} ${path.at(-1)}.`);
    },
  });
}
