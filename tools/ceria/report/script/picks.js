// A pick is a span, or the gap before one. This file finds it, marks it, and puts what spans.c found into words.

/** A lane's last gap has the index after its last span.
 * @typedef {{lane: number, span: number, isGap: boolean}} Choice */

const pickOf = (/** @type {number} */ span) => ({lane: spans.lane[span], span, isGap: false});
const isInRun = (/** @type {number} */ span) => spans.end[span] > run.from && spans.start[span] < run.to;

/** @param {Choice} pick */
function timesOf({lane, span, isGap}) {
    if (!isGap)
        return {start: spans.start[span], end: spans.end[span]};
    return {start: Math.max(span > lanes[lane].first ? spans.end[span - 1] : 0, run.from),
        end: span < lanes[lane].end ? Math.min(spans.start[span], run.to) : run.to};
}

/** A span within `reach` of the time comes before the gap that it is in.
 * @param {number} lane @param {number} time @param {number} reach @returns {Choice} */
function pickInLane(lane, time, reach) {
    const {first, end, track} = lanes[lane], span = first + barAfter(track, time);
    const ahead = span < end ? spans.start[span] - time : Infinity, behind = span > first ? time - spans.end[span - 1] : Infinity;
    return Math.min(ahead, behind) > reach ? {lane, span, isGap: true} : pickOf(ahead <= behind ? span : span - 1);
}

/** The next span or gap in that direction, or the same at the end.
 * @param {Choice} pick @param {number} direction */
function pickBeside(pick, direction) {
    const {first, end} = lanes[pick.lane];
    for (let place = 2 * pick.span - +pick.isGap + direction; place >= 2 * first - 1 && place < 2 * end; place += direction) {
        const next = {lane: pick.lane, span: Math.ceil(place / 2), isGap: place % 2 !== 0}, times = timesOf(next);
        if (times.end > times.start)
            return times.end > run.from && times.start < run.to ? next : pick;
    }
    return pick;
}

/** @param {number} y */
const stripAt = y => run.strips.find(strip => y < strip.top + strip.height + 1);

/** In a band, the height chooses the lane.
 * @param {number} x @param {number} y @returns {Choice | undefined} */
function pickAt(x, y) {
    const strip = stripAt(y), time = timeAt(x), reach = timeAt(x + 2) - time;
    if (x < view.left || !strip)
        return undefined;
    if (strip.shape === 'path') {
        const [track] = strip.tracks, bar = barAfter(track, time - reach);
        return track.start[bar] <= time + reach ? pickOf(track.value[bar]) : undefined;
    }
    const lane = strip.firstLane + Math.max(Math.min(Math.floor((y - strip.top) / strip.height * strip.lanes), strip.lanes - 1), 0);
    return strip.shape === 'lanes' || strip.shape === 'flights' ? pickInLane(lane, time, reach) : undefined;
}

/** Each colour's mean cover of that time.
 * @param {Track} track @param {number} from @param {number} to */
function sharesOf(track, from, to) {
    const cover = new Float32Array(COLOURS);
    addCover(cover, track, from, to);
    return cover;
}

/** Such as "the workers (80%), scheduling (20%)".
 * @param {Track} track @param {number} from @param {number} to */
function listShares(track, from, to) {
    return [...sharesOf(track, from, to).entries()].filter(([, share]) => share >= 0.05).sort((a, b) => b[1] - a[1])
        .map(([colour, share]) => `${run.colours[colour].meaning} (${Math.round(100 * share)}%)`).join(', ');
}

/** The limits and the curves in one pixel's column.
 * @param {number} x */
function describeColumn(x) {
    const from = timeAt(x), to = timeAt(x + 1);
    return run.strips.filter(strip => strip.shape === 'limits' || strip.shape === 'curve').map(({label, tracks: [track]}) =>
        `${label}: ${track.isCurve ? +sharesOf(track, from, to)[run.curveColour].toFixed(1) : listShares(track, from, to)}.`).join(' ');
}

/** @param {number} span */
function nameOf(span) {
    const id = BigInt(spans.highId[span]) << 32n | BigInt(spans.lowId[span]), deed = run.texts[spans.deed[span]];
    const bytes = spans.bytes[span] ? ` of ${spans.bytes[span].toLocaleString('en')} bytes` : '';
    return `${deed ? `${deed}${bytes} for ` : ''}${run.texts[spans.name[span]]}${id ? ` (task ${id})` : ''}`;
}

/** @param {Choice} pick */
function titleOf(pick) {
    const {start, end} = timesOf(pick);
    return `${pick.isGap ? 'A gap' : nameOf(pick.span)}: ${formatTime(end - start)} on ${lanes[pick.lane].name}`;
}

/** A sentence's numbers are spans, which become links.
 * @typedef {(string | number)[]} Sentence */

/** In the order of Reason, in spans.h.
 * @type {((cause: string | number) => Sentence)[]} */
const reasons = [
    () => ['waited for nothing'],
    cause => ['waited for ', cause, ' to end'],
    cause => ['waited to be spawned by ', cause],
    cause => ['goes on from ', cause],
    cause => ['was in a wait for ', cause, ' to end'],
    () => ['was held back by a full window of pending tasks'],
    cause => ['waited for the ', cause],
];

const AFTER_NOTHING = 0, AFTER_ITSELF = 3;

/** @param {number} span */
const reasonOf = span => reasons[spans.reason[span]](spans.cause[span] < 0 ? 'something that is not shown' : spans.cause[span]);

/** @param {number} from @param {number} to @returns {Sentence} */
function meanwhile(from, to) {
    const limits = to > run.from && from < run.to && listShares(run.strips[0].tracks[0], Math.max(from, run.from), Math.min(to, run.to));
    return limits ? [` Meanwhile the limit was ${limits}.`] : [];
}

/** @param {Choice} pick @returns {Sentence[]} */
function explainSpan({lane, span}) {
    const ready = spans.ready[span], start = spans.start[span], before = span - 1;
    const first = ['It ', ...reasonOf(span), spans.isCritical[span] ? ', and is on the critical path.' : '.'];
    let origin = span;
    while (spans.reason[origin] === AFTER_ITSELF && spans.cause[origin] >= 0)
        origin = spans.cause[origin];
    if (spans.reason[origin] !== AFTER_ITSELF && origin !== span && spans.reason[origin] !== AFTER_NOTHING)
        first.push(' Earlier, ', origin, ' ', ...reasonOf(origin), '.');
    if (start === ready)
        return [first];
    const wasTaken = before >= lanes[lane].first && spans.end[before] > ready && isInRun(before);
    return [first, [`It started ${formatTime(start - ready)} after that`,
        ...wasTaken ? [', when this lane had finished ', before, '.'] : ['.'], ...meanwhile(ready, start)]];
}

/** @param {Choice} pick @returns {Sentence[]} */
function explainGap(pick) {
    const {lane, span} = pick, {start, end} = timesOf(pick), {strip} = lanes[lane];
    const standingBy = listShares(strip.tracks[lane - strip.firstLane], start, end);
    const last = [standingBy && `While another thread had its CPU, it was ${standingBy}.`, ...meanwhile(start, end)];
    if (span === lanes[lane].end)
        return [[lane === 0 ? 'The program waited for the rest of the run.' : 'Nothing more ran on this lane.'], last];
    const ready = spans.ready[span], delay = formatTime(spans.start[span] - ready);
    return [['Next is ', span, ', which ', ...reasonOf(span),
        ready > start ? `. It started ${delay} after that.` : ready < start ? '. It was ready before the gap began.' : '.'], last];
}

/** Outlines the pick, and draws a line from its cause.
 * @param {Choice} pick @param {string} ink */
function drawPick(pick, ink) {
    const {start, end} = timesOf(pick), {strip} = lanes[pick.lane], right = view.left + view.width;
    const from = Math.max(xOf(start), -right), to = Math.min(xOf(end), 2 * right);
    pen.save();
    pen.beginPath();
    pen.rect(view.left - 2, 0, view.width + 2, bottom + 2);
    pen.clip();
    pen.strokeStyle = pen.fillStyle = ink;
    pen.lineWidth = 2;
    pen.setLineDash(pick.isGap ? [4, 3] : []);
    pen.strokeRect(from - 1, strip.top - 1, to - from + 2, strip.height + 2);
    const cause = pick.span < lanes[pick.lane].end ? spans.cause[pick.span] : -1, source = lanes[spans.lane[cause]]?.strip;
    if (source) {
        const x = Math.max(xOf(spans.ready[pick.span]), -right), y = source.top + source.height / 2;
        pen.setLineDash([]);
        pen.beginPath();
        pen.moveTo(x, y);
        pen.lineTo(x, strip.top + strip.height / 2);
        pen.lineTo(pick.isGap ? to : from, strip.top + strip.height / 2);
        pen.stroke();
        pen.fillRect(x - 3, y - 3, 6, 6);
    }
    pen.restore();
}
