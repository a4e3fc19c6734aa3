// A picture of a bad read or write, against its block.

const accessInWords = ({ verb, offset }) => `${verb} at byte ${grouped(offset)}`;

/** Where the access lies, in percent of the picture. The block is to scale, and the margins are logarithmic. */
function accessPosition({ offset, size }, margin) {
  const beyond = distance => margin * Math.min(0.9, 0.1 + Math.log2(1 + distance) / 15);
  if (offset < 0) return margin - beyond(-offset - 1);
  if (offset >= size) return 100 - margin + beyond(offset - size);
  return margin + (100 - 2 * margin) * (offset + 0.5) / size;
}

function accessPicture(access) {
  const margin = 20;
  const position = accessPosition(access, margin);
  const block = `${access.isFreed ? 'freed block' : 'block'} of ${grouped(access.size)} B`;
  return element('div.access',
    { role: 'img', 'aria-label': `${accessInWords(access)} of a ${block}`, style: `--margin:${margin}%;--at:${position}%` },
    element(`div.block.${access.isFreed ? 'freed' : ''}`),
    element('div.ends', element('span', '0'), element('span.what', block), element('span', grouped(access.size))),
    element(`div.hit.${position > 50 ? 'late' : ''}`, element('span', accessInWords(access))));
}
