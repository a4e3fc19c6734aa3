// The search box, the list of where its matches are, and their marks on the page.

/** The ranges of the page's visible text that match. A match may span elements, as a place does. */
function rangesThatMatch({ text, pattern }) {
  if (!text) return [];
  const pieces = [];
  let joined = '';
  const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); joined += node.data) pieces.push({ node, start: joined.length });
  let next = 0;
  const pointAt = (offset, isEnd) => {
    while (pieces[next + 1]?.start <= offset - isEnd) next++;
    return [pieces[next].node, offset - pieces[next].start];
  };
  return [...joined.matchAll(new RegExp(pattern, 'gi'))].map(match => {
    const range = new Range();
    range.setStart(...pointAt(match.index, false));
    range.setEnd(...pointAt(match.index + match[0].length, true));
    return range;
  }).filter(range => !range.startContainer.parentElement.closest('[hidden], noscript, .about-search'));
}

function markMatches() {
  const ranges = rangesThatMatch(Search.current);
  if (CSS.highlights) CSS.highlights.set('match', ranges.reduce((marks, range) => marks.add(range), new Highlight()));
  return ranges;
}

function showFound() {
  const search = Search.current;
  const marks = markMatches();
  refill(byId('found'));
  if (!search.text) return;
  const link = (label, count, changes, section) => count > 0 && viewLink('', changes, section, `${label} ${grouped(count)}`);
  const inList = ({ label, id, matches }) => link(label, matches(search).length, {}, `${id}-section`);
  const links = [
    lists.filter(list => list.isUrgent).map(inList),
    tabs.map(({ name, label, records }) =>
      link(label, search.among(records).length, { tab: name, id: '' }, 'findings-section')),
    lists.filter(list => !list.isUrgent).map(inList),
  ].flat().filter(Boolean);
  const graphs = offeredMeasures().filter(measure => measure.samples().some(sample => search.findsSample(sample)))
    .map(({ name, label }) => viewLink('', { measure: name, zoom: '' }, 'flame-section', `Graph: ${label}`));
  const found = [...links, ...graphs];
  refill(byId('found'), found.length > 0 ? found : marks.length > 0 ? `${grouped(marks.length)} marked` : 'No matches');
}

function setUpSearchBox() {
  const input = byId('search');
  let pause;
  // One search is one step for Back, however many keys it took.
  const submit = () => {
    clearTimeout(pause);
    if (input.value === view.state.search) return;
    view.go({ search: input.value, id: '' }, { amends: Boolean(view.state.search && input.value) });
  };
  input.oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(submit, 80);
  };
  input.onkeydown = event => {
    if (event.key !== 'Enter') return;
    submit();
    byId('found').querySelector('a')?.click();
  };
  document.addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  view.watch(['search'], () => {
    if (input.value !== view.state.search) input.value = view.state.search;
  });
  view.watch(['search', 'process'], showFound);
  new MutationObserver(markMatches).observe(document.querySelector('main'), { childList: true, subtree: true });
}
