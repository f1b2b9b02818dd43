// Reads what data.c wrote. Times are nanoseconds from the start of the run.

/**
 * Bars in time order, of which none overlaps another. Before each block of bars, `sums` has the time so far in each of
 * the colours in `palette`.
 * @typedef {{start: Float64Array, end: Float64Array, colour: Uint8Array, value?: Uint32Array, isCurve?: boolean,
 *     palette?: number[], sums?: Float64Array}} Track
 * @typedef {{name: string, first: number, end: number, track: Track, strip?: Strip}} Lane
 * @typedef {{shape: string, label: string, firstLane: number, lanes: number, top: number, height: number,
 *     least: number, tracks: Track[], palette: number[]}} Strip
 */

const byId = (/** @type {string} */ id) => document.getElementById(id);

/** @type {{from: number, to: number, curveColour: number, colours: {fill: string, meaning: string}[],
 *     strips: Strip[], texts: string[]}} */
const run = JSON.parse(byId('description').textContent);
const COLOURS = run.colours.length, BLOCK = 16, NARROWEST_BOX = 3;

/** @param {string} text @returns {Uint8Array} */
function fromBase64(text) {
    if ('fromBase64' in Uint8Array)
        return /** @type {any} */ (Uint8Array).fromBase64(text);
    const characters = atob(text), bytes = new Uint8Array(characters.length);
    for (let i = 0; i < bytes.length; i++)
        bytes[i] = characters.charCodeAt(i);
    return bytes;
}

const input = {bytes: fromBase64(byId('numbers').textContent), at: 0};
byId('numbers').remove();

function nextNumber() {
    let byte = input.bytes[input.at++], number = byte & 127;
    for (let scale = 128; byte & 128; scale *= 128) {
        byte = input.bytes[input.at++];
        number += (byte & 127) * scale;
    }
    return number;
}

/** Every lane's spans, one lane after another. A cause is a span's index, or -1. */
const spans = (count => ({
    start: new Float64Array(count), end: new Float64Array(count), ready: new Float64Array(count),
    colour: new Uint8Array(count), reason: new Uint8Array(count), isCritical: new Uint8Array(count),
    cause: new Int32Array(count), deed: new Uint32Array(count), name: new Uint32Array(count),
    highId: new Uint32Array(count), lowId: new Uint32Array(count), bytes: new Float64Array(count),
    lane: new Uint32Array(count),
}))(nextNumber());

/** @param {Track} track */
function withSums(track) {
    const {start, end, colour, value, isCurve} = track, totals = new Float64Array(COLOURS);
    for (let i = 0; i < colour.length; i++)
        totals[colour[i]] = 1;
    const palette = track.palette = [...totals.keys()].filter(c => totals[c]);
    const blocks = Math.floor(start.length / BLOCK), sums = track.sums = new Float64Array((blocks + 1) * palette.length);
    totals.fill(0);
    for (let block = 1, i = 0; block <= blocks; block++) {
        for (; i < block * BLOCK; i++)
            totals[colour[i]] += (end[i] - start[i]) * (isCurve ? value[i] : 1);
        for (let p = 0; p < palette.length; p++)
            sums[block * palette.length + p] = totals[palette[p]];
    }
    return track;
}

/** @param {number} lane @param {number} first @returns {Lane} */
function readLane(lane, first) {
    const name = run.texts[nextNumber()], end = first + nextNumber();
    for (let i = first, now = 0; i < end; i++) {
        spans.start[i] = now += nextNumber();
        spans.end[i] = now += nextNumber();
        spans.colour[i] = nextNumber();
        spans.ready[i] = spans.start[i] - nextNumber();
        const flags = nextNumber();
        spans.reason[i] = flags >> 1;
        spans.isCritical[i] = flags & 1;
        spans.cause[i] = nextNumber() - 1;
        spans.deed[i] = nextNumber();
        spans.name[i] = nextNumber();
        spans.highId[i] = nextNumber();
        spans.lowId[i] = nextNumber();
        spans.bytes[i] = nextNumber();
        spans.lane[i] = lane;
    }
    const track = {start: spans.start.subarray(first, end), end: spans.end.subarray(first, end),
        colour: spans.colour.subarray(first, end)};
    return {name, first, end, track: withSums(track)};
}

/** A value is a count on a curve, a span on the path, and otherwise a colour.
 * @param {string} shape */
function readTrack(shape) {
    const count = nextNumber(), isCurve = shape === 'curve', isPath = shape === 'path';
    const start = new Float64Array(count), end = new Float64Array(count);
    const colour = new Uint8Array(count), value = new Uint32Array(count);
    for (let i = 0, now = 0; i < count; i++) {
        start[i] = now += nextNumber();
        end[i] = now += nextNumber();
        value[i] = nextNumber();
        colour[i] = isCurve ? run.curveColour : isPath ? spans.colour[value[i]] : value[i];
    }
    return withSums({start, end, colour, value, isCurve});
}

/** @type {Lane[]} */
const lanes = [];
for (let count = nextNumber(), lane = 0; lane < count; lane++)
    lanes.push(readLane(lane, lane ? lanes[lane - 1].end : 0));
for (const strip of run.strips) {
    strip.tracks = Array.from({length: strip.lanes}, () => readTrack(strip.shape));
    const own = strip.shape === 'lanes' ? lanes.slice(strip.firstLane, strip.firstLane + strip.lanes) : [];
    for (const lane of own)
        lane.strip = strip;
    strip.palette = [...new Set([...strip.tracks, ...own.map(lane => lane.track)].flatMap(track => track.palette))].sort((a, b) => a - b);
}
input.bytes = undefined;

/** The first bar that ends after the time, or else their count.
 * @param {Track} track @param {number} time */
function barAfter(track, time) {
    let low = 0, high = track.end.length;
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (track.end[middle] > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/**
 * Divides the time from `from` to `to` into as many columns as `cover` has, and adds each colour's share of
 * each. The blocks in one column cost one step, so the cost follows the columns, not the bars.
 * @param {Float32Array} cover @param {Track} track @param {number} from @param {number} to
 * @param {(bar: number, left: number, right: number) => boolean} [takes] may take a wide bar, to draw it itself
 */
function addCover(cover, track, from, to, takes) {
    const columns = cover.length / COLOURS, scale = columns / (to - from);
    const {start, end, colour, value, isCurve, palette, sums} = track;
    for (let i = barAfter(track, from); i < start.length && start[i] < to; i++) {
        const left = Math.max((start[i] - from) * scale, 0), right = Math.min((end[i] - from) * scale, columns);
        let column = Math.floor(left);
        const edge = from + (column + 1) / scale;
        if (i % BLOCK === 0 && i + BLOCK <= end.length && start[i] >= from && end[i + BLOCK - 1] <= edge) {
            const first = i / BLOCK, last = Math.floor(barAfter(track, edge) / BLOCK), count = palette.length;
            for (let p = 0; p < count; p++)
                cover[column * COLOURS + palette[p]] += (sums[last * count + p] - sums[first * count + p]) * scale;
            i = last * BLOCK - 1;
        } else if (right - left < NARROWEST_BOX || !takes?.(i, left, right)) {
            for (const weight = isCurve ? value[i] : 1; column < right; column++)
                cover[column * COLOURS + colour[i]] += (Math.min(right, column + 1) - Math.max(left, column)) * weight;
        }
    }
}
