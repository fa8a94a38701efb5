#!/bin/sh
# Speaks once when the disk fills up and once when it has room again. The state is whether it was full.
set -eu
used=$(df -P / | awk 'NR == 2 { print $5 + 0 }')
: "${used:?df gave no figure}"

full=false
if [ "$used" -ge "$LIMIT_PERCENT" ]; then full=true; fi
was_full=false
if [ "$WHILEAWAY_STATE" = true ]; then was_full=true; fi
silent=false
if [ "$full" = "$was_full" ]; then silent=true; fi

printf '{"text":"The disk is %s%% full.","silent":%s,"state":%s}\n' "$used" "$silent" "$full"
