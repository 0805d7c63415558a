# For the tests of saved text results.
# shellcheck disable=SC2034 # the tests use it
LOGS=$ROOT/tests/logs

read_log() {
	accreport flat --format json "$@" >flat.json
}

sum_of() {
	jq "[.routines[].$1] | add // 0" flat.json
}

# same_as LOG: stdin gives the rows that the log does, with no complaint.
same_as() {
	cat >kept.txt
	read_log "$1"
	holds '.routines != []'
	jq .routines flat.json >expected.json
	read_log kept.txt
	jq .routines flat.json | diff - expected.json
	holds .run.complete
}

# view_holds VIEW LOG CONDITION
view_holds() {
	accreport "$1" --format json "$2" >view.json
	holds "$3" view.json
}
