#!/usr/bin/env bash
# Installs snout from a git URL and from its crate, and runs every example with each, far from the checkout.
# It tests what is committed. Needs a JDK and Python 3. CARGO_TARGET_DIR may name a folder to build in.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}

git clone --quiet "$checkout" "$scratch/clone"
cp -r "$scratch/clone/examples" "$scratch/examples"
cargo install --locked --root "$scratch/from-git" --git "file://$scratch/clone" snout

(cd "$scratch/clone" && cargo package --locked --no-verify --target-dir "$scratch/packaged")
mkdir "$scratch/crate"
tar -xzf "$scratch"/packaged/package/snout-*.crate -C "$scratch/crate" --strip-components 1
cargo install --locked --root "$scratch/from-crate" --path "$scratch/crate"

# So that neither binary can lean on the sources that it was built from.
rm -rf "$scratch/clone" "$scratch/crate"

for install in from-git from-crate; do
    snout() {
        HOME=$scratch/$install/home XDG_CACHE_HOME=$scratch/$install/cache "$scratch/$install/bin/snout" "$@"
    }
    cp -r "$scratch/examples" "$scratch/$install/examples"
    for job in "$scratch/$install"/examples/*/job.pig; do
        cd "$(dirname "$job")"
        snout job.pig > printed
        # Every example prints or stores something.
        [[ -s printed || -d out ]]
        echo "$install: $(basename "$PWD") ran"
    done
    cd "$scratch/$install/examples/tour"
    snout sales.csv -e 'SUMMARIZE sales; help JOIN' > printed
    grep -q '400 rows' printed
    echo "$install: tour ran"
done

diff -r "$scratch/from-git/examples" "$scratch/from-crate/examples"
echo "both installs give the same results"
