// Frames and stacks. A place may wrap, but it is never cut, and its line or offset stays in one piece.

/** `['pool.cpp', ':15']`, or `['app', '+0x11e6']`. */
const splitPlace = place => place.match(/^(.*?)(:\d+|\+?0x[0-9a-f]+\)?)?$/s).slice(1);

function placeCell({ place, path }) {
  const [file, position] = splitPlace(place);
  return element('span.place', { title: path }, file, position && element('span.position', position));
}

/** A stack in a few words: its landmark, and what its blocks are. */
function siteCell(number) {
  const frame = landmarkOf(number);
  const label = stacks[number]?.label;
  return element('span.site', frame.signature && [element('span.name', { title: frame.signature }, frame.name), ' '],
                 frame.place && placeCell(frame), label && [' ', element('span.label', label)]);
}

function callRow(frame, isLandmark) {
  const name = frame.signature ? frame.name : frame.isGenerated ? '(generated code)' : '(no name)';
  return element(`div.call.${isLandmark ? 'landmark' : ''}`,
                 element('span.name', { title: frame.signature }, name), placeCell(frame), element('code', frame.source));
}

const stackRemark = text => element('div.aside', text);

/** The text folds as much, and likewise gives the library code at the top a row only if that is what faulted. */
function foldRow({ kind, count, entry }, startsAtFault) {
  if (kind === 'repeated') return stackRemark(`... ${grouped(count)} more times`);
  const isMentioned = kind === 'library' || (kind === 'inner' && startsAtFault);
  return isMentioned && stackRemark(`... ${counted(count, 'frame')} in ${entry || 'backtrack'}`);
}

function stackTable({ stack: number, startsAtFault = false, depthOption = '--depth' }) {
  const stack = stacks[number];
  const table = element('div.calls');
  const cut = stack.calls.at(-1)?.isGenerated ? '... cut here, in generated code'
                                              : `... cut here (${depthOption} keeps more)`;
  const draw = isWhole => {
    const rows = stack.calls.map((frame, position) => {
      const fold = !isWhole && foldAt(stack, position);
      return fold ? position === fold.first && foldRow(fold, startsAtFault) : callRow(frame, position === stack.landmark);
    });
    const label = isWhole ? 'Fold them again' : `Show all ${counted(stack.calls.length, 'frame')}`;
    const toggle = button('aside', label, () => {
      draw(!isWhole);
      table.lastChild.focus();
    });
    refill(table, rows, stack.calls.length === 0 && stackRemark('(no stack was recorded)'),
           stack.hasOnlyCaller ? stackRemark('... callers not sampled') : stack.isCut && stackRemark(cut),
           stack.folds.length > 0 && toggle);
  };
  const search = Search.current;
  const matches = search.text ? [...stack.calls.keys()].filter(position => search.findsFrame(stack.calls[position])) : [];
  draw(matches.length > 0 && matches.every(position => foldAt(stack, position)) && !search.finds(stack.label));
  return table;
}
