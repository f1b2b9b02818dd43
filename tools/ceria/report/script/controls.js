// The mouse, fingers and keys. Text reaches the page only as text nodes.

const SHORTEST_VIEW = 10, ZOOM_STEP = 2, DRAG_SLACK = 4;

/** @type {Choice | undefined} */
let picked;
let isDrawingDue = false;

function redraw() {
    if (isDrawingDue)
        return;
    isDrawingDue = true;
    requestAnimationFrame(() => {
        isDrawingDue = false;
        const ink = getComputedStyle(canvas).color;
        drawTimeline(ink);
        if (picked)
            drawPick(picked, ink);
    });
}

const isZoomed = () => view.to - view.from < run.to - run.from;

/** Shows that length of time, with `time` at that share of the width, as far as the run's ends allow.
 * @param {number} time @param {number} share @param {number} length */
function show(time, share, length) {
    length = Math.max(Math.min(length, run.to - run.from), Math.min(SHORTEST_VIEW, run.to - run.from), 1);
    view.from = Math.max(Math.min(time - share * length, run.to - length), run.from);
    view.to = view.from + length;
    const [from, to] = [view.from, view.to].map(ns => +(Math.round(ns) / 1e6).toFixed(6));
    byId('range').textContent = `${formatTime(length)} in view${isZoomed() ? `. For its own tables: --from ${from} --to ${to}` : ''}`;
    redraw();
}

const showAll = () => show(run.from, 0, Infinity);
const pan = (/** @type {number} */ pixels) => show(timeAt(view.left + pixels), 0, view.to - view.from);

/** Around that pixel; by default around the pick, if it is in view.
 * @param {number} factor @param {number} [x] */
function zoom(factor, x = xOf(focusTime())) {
    const share = Math.min(Math.max((x - view.left) / view.width, 0), 1);
    show(view.from + share * (view.to - view.from), share, (view.to - view.from) / factor);
}

function focusTime() {
    const {start, end} = picked ? timesOf(picked) : {start: view.from, end: view.to};
    return end > view.from && start < view.to ? (Math.max(start, view.from) + Math.min(end, view.to)) / 2 : (view.from + view.to) / 2;
}

function zoomToPick() {
    if (!picked)
        return;
    const {start, end} = timesOf(picked);
    show((start + end) / 2, 0.5, 4 * (end - start));
}

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/** @param {number} span */
function linkTo(span) {
    if (!isInRun(span))
        return nameOf(span);
    const link = element('a', nameOf(span));
    link.setAttribute('href', '#pick');
    link.addEventListener('click', event => {
        event.preventDefault();
        choose(pickOf(span));
        canvas.focus({preventScroll: true});
    });
    return link;
}

/** Explains the pick, and brings it into view.
 * @param {Choice | undefined} pick @param {string} [otherwise] */
function choose(pick, otherwise = 'Click a task or a gap to see what it waited for.') {
    picked = pick;
    redraw();
    if (!pick) {
        byId('pick').replaceChildren(element('p', otherwise));
        return;
    }
    const {start, end} = timesOf(pick);
    byId('pick').replaceChildren(element('p', element('strong', titleOf(pick)), `, from ${formatTime(start, (end - start) / 10)}`),
        ...(pick.isGap ? explainGap(pick) : explainSpan(pick)).map(sentence =>
            element('p', ...sentence.map(part => typeof part === 'number' ? linkTo(part) : part))));
    if (end <= view.from || start >= view.to)
        show(end <= view.from ? end : start, 0.5, view.to - view.from);
}

/** @param {number} direction */
function changeLane(direction) {
    let lane = picked ? picked.lane + direction : 0;
    while (lanes[lane] && !lanes[lane].strip)
        lane += direction;
    if (!lanes[lane])
        return;
    choose(pickInLane(lane, focusTime(), 0));
    // On a tall timeline the lane may be above the screen, or under the explanation.
    const {top, height} = lanes[lane].strip, y = canvas.getBoundingClientRect().top + top;
    scrollBy(0, Math.min(y - height, 0) || Math.max(y + 2 * height + byId('pick').offsetHeight - innerHeight, 0));
}

function goToCause() {
    const cause = picked && picked.span < lanes[picked.lane].end ? spans.cause[picked.span] : -1;
    if (cause >= 0 && isInRun(cause))
        choose(pickOf(cause));
}

/** @param {number} direction @param {KeyboardEvent} event */
function move(direction, event) {
    if (picked && !event.shiftKey)
        choose(pickBeside(picked, direction));
    else
        pan(direction * view.width / 5);
}

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const keys = {
    '+': () => zoom(ZOOM_STEP), '=': () => zoom(ZOOM_STEP), '-': () => zoom(1 / ZOOM_STEP), '0': showAll,
    arrowleft: event => move(-1, event), arrowright: event => move(1, event),
    arrowup: () => changeLane(-1), arrowdown: () => changeLane(1),
    enter: zoomToPick, c: goToCause, escape: () => choose(undefined),
};

canvas.addEventListener('keydown', event => {
    const act = keys[event.key.toLowerCase()];
    if (act && !event.ctrlKey && !event.metaKey && !event.altKey) {
        event.preventDefault();
        act(event);
    }
});

// With nothing left to zoom out of, the wheel scrolls the page.
canvas.addEventListener('wheel', event => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY) || event.shiftKey)
        pan((event.deltaX || event.deltaY) * pixels);
    else if (event.deltaY < 0 || event.ctrlKey || isZoomed())
        zoom(ZOOM_STEP ** (-event.deltaY * pixels / 200), event.offsetX);
    else
        return;
    event.preventDefault();
}, {passive: false});

/** Where each pointer that is down last moved the view.
 * @type {Map<number, number>} */
const pointers = new Map();
let hasDragged = false;

canvas.addEventListener('pointerdown', event => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.offsetX);
    hasDragged = pointers.size > 1;
});

/** One pointer pans. With two, the times under both stay there.
 * @param {PointerEvent} event */
function drag(event) {
    const was = pointers.get(event.pointerId), x = event.offsetX;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!hasDragged && Math.abs(x - was) < DRAG_SLACK)
        return;
    hasDragged = true;
    pointers.set(event.pointerId, x);
    if (other === undefined)
        pan(was - x);
    else
        zoom(Math.max(Math.abs(x - other), DRAG_SLACK) / Math.max(Math.abs(was - other), DRAG_SLACK), other);
}

/** @param {MouseEvent} event */
const isOverStrips = event => event.offsetX >= view.left && event.offsetY < bottom;

canvas.addEventListener('pointermove', event => {
    const tip = byId('tip');
    tip.hidden = pointers.size > 0 || !isOverStrips(event);
    if (pointers.has(event.pointerId))
        drag(event);
    if (tip.hidden)
        return;
    const pick = pickAt(event.offsetX, event.offsetY);
    tip.textContent = pick ? titleOf(pick) : describeColumn(event.offsetX);
    tip.style.left = `${Math.min(event.clientX + 12, document.documentElement.clientWidth - 300)}px`;
    tip.style.top = `${event.clientY + 16}px`;
});

canvas.addEventListener('pointerup', event => pointers.delete(event.pointerId));
canvas.addEventListener('pointercancel', event => pointers.delete(event.pointerId));
canvas.addEventListener('pointerleave', () => byId('tip').hidden = true);
canvas.addEventListener('click', event => {
    if (!hasDragged && isOverStrips(event))
        choose(pickAt(event.offsetX, event.offsetY), describeColumn(event.offsetX));
});
canvas.addEventListener('dblclick', zoomToPick);
byId('zoom-in').addEventListener('click', () => zoom(ZOOM_STEP));
byId('zoom-out').addEventListener('click', () => zoom(1 / ZOOM_STEP));
byId('show-all').addEventListener('click', showAll);
addEventListener('resize', redraw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);

byId('timeline').hidden = false;
prepareCanvas();
showAll();
choose(undefined);
