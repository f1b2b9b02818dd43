// Draws the part of the timeline that is in view.

const canvas = document.querySelector('canvas'), pen = canvas.getContext('2d');
const NARROWEST_NAMED = 42, LABEL_GAP = 6, AXIS_HEIGHT = 26, TICK_ROOM = 90;
const FONT = '12px Helvetica, Arial, sans-serif';
const bottom = (strip => strip.top + strip.height)(run.strips[run.strips.length - 1]);

/** The times in view, and the strips' place on the canvas. */
const view = {from: run.from, to: Math.max(run.to, run.from + 1), left: 0, width: 1};
const xOf = (/** @type {number} */ time) => view.left + (time - view.from) / (view.to - view.from) * view.width;
const timeAt = (/** @type {number} */ x) => view.from + (x - view.left) / view.width * (view.to - view.from);

/**
 * With three digits, or with enough to tell apart times that differ by `step`.
 * @param {number} ns @param {number} [step] @param {number} [largest] of the times that share the unit
 */
function formatTime(ns, step = ns / 100, largest = ns) {
    const unit = Math.min(Math.floor(Math.log10(Math.max(largest, 1)) / 3), 3);
    const decimals = Math.max(3 * unit - Math.floor(Math.log10(Math.max(step, 1))), 0);
    return `${(ns / 1000 ** unit).toFixed(decimals)} ${['ns', 'µs', 'ms', 's'][unit]}`;
}

/** Cuts the text short if it has no room.
 * @param {string} text @param {number} x @param {number} y @param {number} room */
function drawText(text, x, y, room) {
    let shown = text.slice(0, Math.ceil(room / 3));
    const width = pen.measureText(shown).width;
    if (width > room)
        shown = `${shown.slice(0, Math.max(Math.floor(shown.length * room / width) - 2, 1))}…`;
    pen.fillText(shown, x, y, room);
}

/** @param {string} fill */
const inkOn = fill => [0.3, 0.59, 0.11].reduce((sum, weight, i) => sum + weight * parseInt(fill.slice(1 + 2 * i, 3 + 2 * i), 16), 0) > 135 ? '#000' : '#fff';

/** @param {Strip} strip @param {number} span @param {number} left @param {number} right @param {string} ink */
function drawBox(strip, span, left, right, ink) {
    const x = view.left + left, width = right - left - 0.5, fill = run.colours[spans.colour[span]].fill;
    pen.fillStyle = fill;
    pen.fillRect(x, strip.top, width, strip.height);
    if (spans.isCritical[span] && strip.shape === 'lanes') {
        pen.strokeStyle = ink;
        pen.strokeRect(x + 0.5, strip.top + 0.5, width - 1, strip.height - 1);
    }
    if (width >= NARROWEST_NAMED) {
        pen.fillStyle = inkOn(fill);
        const name = run.texts[spans.name[span]], deed = run.texts[spans.deed[span]];
        drawText(deed ? `${deed} for ${name}` : name, x + 3, strip.top + strip.height / 2 + 1, width - 5);
    }
}

/** Stacks each column's colours. `full` is the cover of a full column.
 * @param {Strip} strip @param {Float32Array} cover @param {number} full */
function drawColumns(strip, cover, full) {
    const {left, width} = view, base = strip.top + strip.height;
    const scales = new Float32Array(width), tops = new Float32Array(width);
    for (let column = 0; column < width; column++) {
        let all = 0;
        for (const c of strip.palette)
            all += cover[column * COLOURS + c];
        scales[column] = all && Math.max(strip.least, Math.min(all / full, 1) * strip.height) / all;
    }
    for (const c of strip.palette) {
        pen.fillStyle = run.colours[c].fill;
        // Equal neighbours become one rectangle, which a column past the last one ends.
        for (let column = 0, first = 0, low = 0, high = 0; column <= width; column++) {
            const below = column < width ? Math.round(tops[column]) : -1;
            const above = column < width ? Math.round(tops[column] += cover[column * COLOURS + c] * scales[column]) : -1;
            if (below === low && above === high)
                continue;
            if (high > low)
                pen.fillRect(left + first, base - high, column - first, high - low);
            first = column;
            low = below;
            high = above;
        }
    }
}

/** Returns the top of its scale.
 * @param {Strip} strip @param {string} ink */
function drawStrip(strip, ink) {
    const cover = new Float32Array(view.width * COLOURS);
    /** @type {[number, number, number][]} */
    const boxes = [];
    /** @param {number} span @param {number} left @param {number} right */
    const takes = (span, left, right) => strip.lanes === 1 && boxes.push([span, left, right]) > 0;
    strip.tracks.forEach((track, i) => {
        addCover(cover, track, view.from, view.to,
            strip.shape === 'path' ? (bar, left, right) => takes(track.value[bar], left, right) : undefined);
        const lane = lanes[strip.firstLane + i];
        if (strip.shape === 'lanes')
            addCover(cover, lane.track, view.from, view.to, (bar, left, right) => takes(lane.first + bar, left, right));
    });
    let full = strip.lanes;
    for (let column = 0; column < view.width; column++)
        full = Math.max(full, Math.ceil(cover[column * COLOURS + run.curveColour] - 0.01));
    drawColumns(strip, cover, full);
    pen.textAlign = 'left';
    for (const [span, left, right] of boxes)
        drawBox(strip, span, left, right, ink);
    return full;
}

/** @param {string} ink */
function drawAxis(ink) {
    const room = Math.max(TICK_ROOM, 1.4 * pen.measureText(formatTime(view.to, (view.to - view.from) / 20)).width);
    const least = Math.max((view.to - view.from) * room / view.width, 1), decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find(lead => lead * decade >= least);
    pen.fillStyle = ink;
    pen.textAlign = 'center';
    for (let tick = Math.ceil(view.from / step) * step; tick <= view.to; tick += step) {
        const x = Math.round(xOf(tick)), label = formatTime(tick, step, view.to);
        pen.globalAlpha = 0.15;
        pen.fillRect(x, run.strips[0].top, 1, bottom);
        pen.globalAlpha = 1;
        pen.fillText(label, Math.min(x, view.left + view.width - pen.measureText(label).width / 2), bottom + 17);
    }
}

/** Sizes the canvas for the page and the screen, and clears it. */
function prepareCanvas() {
    const height = bottom + AXIS_HEIGHT, width = canvas.clientWidth;
    const [across, down] = [width, height].map(length => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
        canvas.style.height = `${height}px`;
        canvas.width = across;
        canvas.height = down;
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = FONT;
    pen.textBaseline = 'middle';
    const widest = run.strips.reduce((most, strip) => Math.max(most, pen.measureText(strip.label).width), 0);
    view.left = Math.ceil(Math.min(widest, width / 4)) + LABEL_GAP;
    view.width = Math.max(width - view.left, 1);
}

/** @param {string} ink */
function drawTimeline(ink) {
    prepareCanvas();
    drawAxis(ink);
    for (const strip of run.strips) {
        pen.fillStyle = '#88888818';
        pen.fillRect(view.left, strip.top, view.width, strip.height);
        const full = drawStrip(strip, ink), labels = strip.shape === 'curve' ? [strip.label, `0 to ${full}`] : [strip.label];
        pen.fillStyle = ink;
        pen.textAlign = 'right';
        labels.forEach((label, i) => drawText(label, view.left - LABEL_GAP,
            strip.top + strip.height * (i + 0.5) / labels.length, view.left - LABEL_GAP));
    }
}
