# shellcheck shell=bash disable=SC2154
# Opens a page in headless Chromium, which CHROMIUM may name. For use after test/build/common.sh.

# Usage: browse PAGE OPTION...
# No host name resolves, so neither the page nor the browser reaches the network.
browse() {
    local -a options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --hide-scrollbars '--host-resolver-rules=MAP * ~NOTFOUND'
        "--user-data-dir=$(mktemp -d -p "$scratch")" '--window-size=1200,1400')
    # It refuses to start as root with its sandbox.
    ((EUID != 0)) || options+=(--no-sandbox)
    timeout 60 "${CHROMIUM:-chromium}" "${options[@]}" "${@:2}" "file://$(realpath "$1")" 2>"$scratch/browser.log" ||
        fail "Chromium could not show $1: $(tail -n 3 "$scratch/browser.log")"
}

# Usage: render PAGE. Prints the document as the browser has it.
render() {
    browse "$1" --dump-dom
}

# Usage: screenshot PAGE PNG [WIDTH,HEIGHT]
screenshot() {
    browse "$1" "--screenshot=$2" ${3:+"--window-size=$3"} >/dev/null
}

# Usage: inspect PAGE SCRIPT. Prints what the JavaScript in that file returns on the loaded page, as JSON.
inspect() {
    {
        cat "$1"
        printf '<script>document.documentElement.dataset.answer = btoa(unescape(encodeURIComponent('
        printf 'JSON.stringify((() => {\n%s\n})()))));</script>' "$(<"$2")"
    } >"$scratch/inspected.html"
    render "$scratch/inspected.html" | sed -n 's/.*<html[^>]* data-answer="\([^"]*\)".*/\1/p' | base64 --decode
}
