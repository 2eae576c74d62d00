#!/bin/sh
# start.sh STATE_DIR [WORLD_JSON]   serve until terminated; prints "ready" once listening
# start.sh --install                only install the two dependencies
set -eu
here=$(cd "$(dirname "$0")" && pwd)
state=${1:?usage: start.sh STATE_DIR [WORLD_JSON]}
deps=${FAKE_GITHUB_DEPS:-$here/../../../target/e2e/fake-github}
schema=$deps/node_modules/@octokit/graphql-schema/schema.json

[ -d "$deps/python/graphql" ] || python3 -m pip install --quiet --target "$deps/python" graphql-core==3.3.2 >&2
[ -f "$schema" ] || npm install --silent --ignore-scripts --prefix "$deps" @octokit/graphql-schema@16.0.0 >&2
[ "$state" != --install ] || exit 0

mkdir -p "$state"
cat "${2:-$here/world.json}" >"$state/world.new"
mv "$state/world.new" "$state/world.json"
PYTHONPATH=$deps/python exec python3 -B "$here/server.py" "$schema" "$state"
