// What a reader sees of a comparison's page.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
const holds = (a, b) => a.left <= b.left + 1 && a.right >= b.right - 1 && a.top <= b.top + 1 && a.bottom >= b.bottom - 1;

function page() {
    const labels = all('svg text'), boxes = labels.map(box);
    return {
        conclusion: all('.conclusion p').map(line => line.textContent),
        program: document.querySelector('code').textContent,
        rows: all('tbody tr').map(row => all('td', row).map(cell => cell.textContent)),
        notes: all('p.bad').map(note => note.textContent),
        labels: all('#time text').map(label => label.textContent),
        curves: all('polyline').map(curve => [...curve.points].map(point => point.y)),
        bars: all('#breakdown rect').length,
        medians: all('#ranking .median').map(median => box(median).left),
        ink: getComputedStyle(labels[0]).color,
        clipped: all('svg *').filter(part => !holds(box(part.ownerSVGElement), box(part)) && box(part).width > 0)
            .map(part => part.outerHTML),
        crowded: labels.filter((_, i) => boxes.some((other, j) => i !== j && overlap(boxes[i], other))).map(a => a.textContent),
        foreign: all('img, b, [src], [href^=http]').length + performance.getEntriesByType('resource').length,
        scrolls: all('html, .table').filter(part => part.scrollWidth > part.clientWidth).map(part => part.tagName),
    };
}
