# shellcheck shell=bash disable=SC2154
# Drives headless Chromium, which CHROMIUM may name, as a user does. It speaks the DevTools protocol over two
# pipes. For use after test/build/common.sh.

declare -i browser_calls=0
browser_session=''

# No host name resolves, so neither a page nor the browser reaches the network.
start_browser() {
    local -a options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --hide-scrollbars '--host-resolver-rules=MAP * ~NOTFOUND'
        "--user-data-dir=$scratch/browser" --remote-debugging-pipe)
    # It refuses to start as root with its sandbox.
    ((EUID != 0)) || options+=(--no-sandbox)
    mkfifo "$scratch/calls" "$scratch/replies"
    timeout 300 "${CHROMIUM:-chromium}" "${options[@]}" 3<"$scratch/calls" 4>"$scratch/replies" &>"$scratch/browser.log" &
    browser=$!
    exec {calls}>"$scratch/calls" {replies}<"$scratch/replies"
    # It ends when its pipe closes, and writes to its folder until then.
    trap 'exec {calls}>&- {replies}<&-; wait "$browser" || true; rm -rf "$scratch" 2>/dev/null || rm -rf "$scratch"' EXIT
    call Target.createTarget '"url":"about:blank"'
    call Target.attachToTarget "\"flatten\":true,\"targetId\":$(jq .result.targetId <<<"$reply")"
    browser_session=$(jq .result.sessionId <<<"$reply")
    call Runtime.enable
    set_screen 1200 1400
}

# Usage: await PATTERN. Reads into `reply` until a part of a message matches. An exception on the page is a failure.
await() {
    while IFS= read -r -d '' -u "$replies" reply; do
        [[ $reply != *'"exceptionDetails":'* ]] || fail "the page's script failed: $reply"
        [[ $reply != *$1* ]] || return 0
    done
    fail "Chromium has ended: $(tail -n 3 "$scratch/browser.log")"
}

# Usage: send METHOD [MEMBERS]
send() {
    printf '{"id":%d,%s"method":"%s","params":{%s}}\0' $((++browser_calls)) \
        "${browser_session:+\"sessionId\":$browser_session,}" "$1" "${2:-}" >&"$calls"
}

call() {
    send "$@"
    await "{\"id\":$browser_calls,"
    [[ $reply != "{\"id\":$browser_calls,\"error\""* ]] || fail "Chromium refused $1: $reply"
}

# Usage: set_screen WIDTH HEIGHT [dark]
set_screen() {
    call Emulation.setDeviceMetricsOverride "\"width\":$1,\"height\":$2,\"deviceScaleFactor\":1,\"mobile\":false"
    call Emulation.setEmulatedMedia "\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"${3:-light}\"}]"
}

# Usage: open_page PAGE [SCRIPT]. The JavaScript in that file defines what `see` may use.
open_page() {
    call Page.navigate "\"url\":\"file://$(realpath "$1")\""
    see "document.readyState === 'complete' || new Promise(go => addEventListener('load', go))"
    [[ -z ${2:-} ]] || call Runtime.evaluate "\"expression\":$(jq --raw-input --slurp . "$2")"
}

# Usage: see EXPRESSION. Sets `seen` to its value as JSON, once the page is drawn. It must have no " or \.
see() {
    local -r drawn='new Promise(go => requestAnimationFrame(() => setTimeout(go)))'
    local -r encode='value => btoa(unescape(encodeURIComponent(JSON.stringify(value))))'
    call Runtime.evaluate "\"awaitPromise\":true,\"expression\":\"$drawn.then(() => ${1//$'\n'/ }).then($encode)\""
    reply=${reply#*\"value\":\"}
    seen=$(base64 --decode <<<"${reply%%\"*}")
}

# Usage: expect_seen EXPRESSION PATTERN
expect_seen() {
    see "$1"
    # shellcheck disable=SC2053
    [[ $seen == $2 ]] || fail "$1 is $seen, not $2"
}

# Usage: mouse TYPE PLACE [MEMBERS]. A place is an expression for [x, y].
mouse() {
    see "$2"
    seen=${seen//[][]/}
    call Input.dispatchMouseEvent "\"type\":\"mouse$1\",\"x\":${seen%,*},\"y\":${seen#*,}${3:+,$3}"
}

# Usage: drag FROM TO
drag() {
    mouse Pressed "$1" '"button":"left","clickCount":1'
    [[ $1 == "$2" ]] || mouse Moved "$2" '"button":"left"'
    mouse Released "$2" '"button":"left","clickCount":1'
}

click() {
    drag "$1" "$1"
}

# Usage: press KEY... They have the names that a page's script sees.
press() {
    local key
    local -rA codes=([Tab]=9 [Enter]=13)
    for key; do
        call Input.dispatchKeyEvent "\"type\":\"keyDown\",\"key\":\"$key\",\"windowsVirtualKeyCode\":${codes[$key]:-0}"
        call Input.dispatchKeyEvent "\"type\":\"keyUp\",\"key\":\"$key\""
    done
}

# Usage: screenshot PNG
screenshot() {
    see 0
    call Page.captureScreenshot
    jq --raw-output .result.data <<<"$reply" | base64 --decode >"$1"
}
