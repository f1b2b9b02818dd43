// What a reader sees of a report's page.
const all = selector => [...document.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const drawing = box(document.querySelector('svg'));
const labels = all('svg text');
const track = box(document.querySelector('svg path[fill="#f6f6f6"]'));
const middle = place => place.top + place.height / 2;
const rowOf = place => labels.filter(label => box(label).right < track.left)
    .sort((a, b) => Math.abs(middle(box(a)) - middle(place)) - Math.abs(middle(box(b)) - middle(place)))[0].textContent;
// The row, and both ends in hundredths of the time shown.
const seen = part => [rowOf(box(part)),
    ...[box(part).left, box(part).right].map(x => Math.round(100 * (x - track.left) / track.width))];
const touch = (a, b) => a.left < b.right && b.left < a.right && Math.abs(middle(a) - middle(b)) < 11;
return {
    title: document.querySelector('h1').textContent,
    cells: all('td').map(cell => cell.textContent),
    labels: labels.map(label => label.textContent),
    boxes: all('.work rect').map(part => [...seen(part), part.textContent]),
    outlines: all('.critical rect').map(seen),
    bars: all('.bars').map(seen),
    clipped: labels.filter(label => box(label).left < drawing.left - 1 || box(label).right > drawing.right + 1).length,
    crowded: labels.filter(a => labels.some(b => a !== b && touch(box(a), box(b)))).length,
    foreign: all('img, b, [src], [href^=http]').length + all('script').length - 1,
    scrolls: document.documentElement.scrollWidth > innerWidth,
};
