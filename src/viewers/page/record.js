// One record of any family: a row that opens to its stacks, and can be copied or linked to.

const titled = (title, content) => [element('h3', title), content];

/** It starts at the page with the first item that matches the search. */
function pagedPart(title, items = [], render, matches) {
  const wanted = Search.current.text ? items.findIndex(matches) : 0;
  return items.length > 0 && titled(title, element('div.rows', pagedRows(items, render, 8, wanted)));
}

function eventPart(event) {
  return titled([event.label, event.thread && element('span.thread', ` in thread ${event.thread}`)],
                event.stack === null ? element('div.calls', stackRemark(event.instead)) : stackTable(event));
}

function holdingRow({ holder, amount, chain }) {
  const arrow = () => element('span.faint', '→');
  return element('div.chain', element('span.link.root', report.holders[holder]),
                 chain.map(link => [arrow(), element('span.link', siteCell(link))]),
                 element('span.faint', `→ ${sizeOf(amount)} of these`));
}

function ownedRow(owned) {
  const search = Search.current;
  return disclosure('owned',
    element('summary', sizeCell(owned.amount), siteCell(owned.stack), element('span.end', blocksOf(owned.amount))),
    () => stackTable(owned), Boolean(search.text) && search.findsStack(owned.stack));
}

function sparkline(sizes) {
  const peak = Math.max(...sizes);
  const points = sizes.map((bytes, i) => `${1 + 54 * i / (sizes.length - 1)},${15 - 14 * bytes / peak}`).join(' ');
  return shape('svg', { class: 'spark', width: 56, height: 16, 'aria-hidden': true }, shape('polyline', { points }));
}

/** The shortest view that leads to the record. Growth shares its id with what grew, and a prefix may be ambiguous. */
function viewOf(record) {
  const id = shortId(record);
  if (record.family === 'crash' || findRecord(id)?.record === record) return { id };
  const tab = tabs.find(({ records }) => records.includes(record));
  return { id: findRecord(id, tab)?.record === record ? id : record.id, tab: tab.name };
}

function recordBody(record) {
  const [heading] = textOf(record);
  const search = Search.current;
  const ownProcesses = record.processes.map(number => processes[number]);
  return element('div.body',
    element('div.lead', element('p', heading),
            copyButton('copy-text', 'Copy as text', () => `${textOf(record).join('\n')}\n`),
            copyButton('copy-link', 'Copy link', () => View.address(viewOf(record)))),
    record.excusedBecause && element('p.faint', record.excusedBecause),
    record.remark && element('p.remark', record.remark),
    record.access && accessPicture(record.access),
    record.events.map(eventPart),
    record.advice && element('p.faint', record.advice),
    pagedPart('Held by', record.holders, holdingRow, holding => search.findsHolding(holding)),
    pagedPart('Owns', record.owns, ownedRow, owned => search.findsStack(owned.stack)),
    ownProcesses.length > 1 && pagedPart('In these processes', ownProcesses, processName, search.findsProcess));
}

function recordRow(record, tone, open) {
  const { amount, noun, sizes, where } = record;
  const summary = element('summary',
    element('span.title', record.family === 'crash' ? textOf(record)[0] : record.title),
    amount?.bytes > 0 && sizeCell(amount), siteCell(record.site),
    element('span.end', amount && blocksOf(amount, noun), sizes && sparkline(sizes),
            record.family !== 'crash' && element('code.id', { title: record.id }, shortId(record))),
    where && element('span.where', `in ${where}`));
  const row = disclosure(`finding.${tone}`, summary, () => recordBody(record), open);
  row.dataset.id = record.id;
  summary.onclick = () => {
    if (!row.open) view.note(viewOf(record));
    else if (view.state.id && record.id.startsWith(view.state.id)) view.note({ id: '' });
  };
  return row;
}
