/** @param {Packed} data */
function main(data) {
  const campaign = new Campaign(data);
  startSite({
    tabs: [['', 'Overview'], ['mutants', 'Mutants'], ...(data.test_cases ? /** @type {[string, string][]} */ ([['tests', 'Tests']]) : [])],
    searchPath: 'mutants',
    searchHint: 'Search mutants, functions, code',
    keyHelp: [['n p', 'Next and previous mutant of the list, or undetected one'], ['g', 'Code or graph'], ['+ - 0', 'Zoom the graph in, out, to fit']],
    open(route) {
      if (route.path[0] === '') return overview(campaign);
      if (route.path[0] === 'mutants') return filteredList(mutantList(campaign));
      if (route.path[0] === 'tests' && data.test_cases) return testsView(campaign);
      const {routine, view} = placeOf(campaign, route);
      return routine ? functionView(campaign, routine, view) : notFound(`This report has no ${route.path.join(' ')}.`);
    },
  });
}
