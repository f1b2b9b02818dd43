// What a reader sees of a comparison's page.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
const holds = (a, b) => a.left <= b.left + 1 && a.right >= b.right - 1 && a.top <= b.top + 1 && a.bottom >= b.bottom - 1;
const labels = all('svg text');
return {
    program: document.querySelector('code').textContent,
    rows: all('tbody tr').map(row => all('td', row).map(cell => cell.textContent)),
    notes: all('p.bad').map(note => note.textContent),
    labels: all('#scaling text').map(label => label.textContent),
    curves: all('#scaling polyline').map(curve => [...curve.points].map(point => point.y)),
    bars: all('#breakdown rect').length,
    clipped: all('svg *').filter(part => !holds(box(part.ownerSVGElement), box(part)) && box(part).width > 0)
        .map(part => part.outerHTML),
    crowded: labels.filter(a => labels.some(b => a !== b && overlap(box(a), box(b)))).map(a => a.textContent),
    foreign: all('img, b, [src], [href^=http]').length + performance.getEntriesByType('resource').length,
    scrolls: all('html, .wide').some(part => part.scrollWidth > part.clientWidth),
};
