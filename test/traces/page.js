// What a reader sees of a report's page, or of its SVG drawing.
const all = selector => [...document.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const text = selector => all(selector).map(element => element.textContent).join(' | ');
const middleOf = selector => (({left, right, top, bottom}) => [(left + right) / 2, (top + bottom) / 2])(box(all(selector)[0]));

// ---- The page ----

const surface = () => all('canvas')[0];
const pixel = (x, y) => [...surface().getContext('2d').getImageData(x, y, 1, 1).data];

// From the left end of the top strip, which is opaque all along.
function stripsLeft() {
    let x = surface().width - 1;
    while (x > 0 && pixel(x - 1, 9)[3] > 200)
        x--;
    return x;
}

// On the canvas: that many hundredths along the strip with the label, or `below` strips further down.
function spot(label, along, below = 0) {
    const {strips} = JSON.parse(text('#description')), strip = strips[strips.findIndex(one => one.label === label) + below];
    return [Math.floor(stripsLeft() + along / 100 * (surface().width - stripsLeft())), strip.top + strip.height - 3];
}

const at = (label, along) => (([x, y]) => [box(surface()).left + x, box(surface()).top + y])(spot(label, along));

// The legend's word for what is drawn there.
function drawn(...place) {
    const [red, green, blue] = pixel(...spot(...place));
    const keys = all(place[0] === 'Limit' ? '.legend:first-child i' : '.legend + .legend i');
    return keys.find(key => key.style.background === `rgb(${red}, ${green}, ${blue})`)?.parentNode.textContent ?? 'nothing';
}

const isTidy = () => all('img, b, [src], [href^=http]').length + performance.getEntriesByType('resource').length === 0 &&
    document.documentElement.scrollWidth <= innerWidth;

// ---- The drawing ----

function drawing() {
    const labels = all('text'), whole = box(document.documentElement), strip = box(all('.strip')[0]);
    const middle = place => place.top + place.height / 2;
    const rowOf = place => labels.filter(label => box(label).right < strip.left)
        .sort((a, b) => Math.abs(middle(box(a)) - middle(place)) - Math.abs(middle(box(b)) - middle(place)))[0].textContent;
    // The row, and both ends in hundredths of the time shown.
    const seen = part => [rowOf(box(part)),
        ...[box(part).left, box(part).right].map(x => Math.round(100 * (x - strip.left) / strip.width))];
    const touch = (a, b) => a.left < b.right && b.left < a.right && Math.abs(middle(a) - middle(b)) < 11;
    return {
        labels: labels.map(label => label.textContent),
        boxes: all('rect').map(part => [...seen(part), part.textContent]),
        outlines: all('.critical').map(seen),
        bars: all('.bars').map(seen),
        isTidy: labels.every(a => box(a).left >= whole.left - 1 && box(a).right <= whole.right + 1 &&
            !labels.some(b => a !== b && touch(box(a), box(b)))),
    };
}
