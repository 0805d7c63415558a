#!/usr/bin/env bats
# A trace or log from someone else brings no local file into an output.
load common

# build_naming PATH: a program whose debug information calls its source PATH.
build_naming() {
	printf '#line 1 "%s"\n%s\n' "$1" '#include <time.h>
		int main(void) { volatile double x = 0;
		while (clock() < CLOCKS_PER_SEC / 10) for (int i = 0; i < 9999; i++) x += i; }' |
		gcc -g -x c -o app -
}

# write_secret PATH
write_secret() {
	mkdir -p "$(dirname "$1")"
	printf 'PASSWORD\n%.0s' {1..100} >"$1"
}

# log_naming PATH: a timing log, which has no checksums, in job.log.
log_naming() {
	sed "s|^/.*solver.f90|$1|" "$ROOT/tests/logs/timing.txt" >job.log
	grep -qF "$1" job.log
}

page_lacks_secret() {
	timeout 60 accreport html -o page.html "$@"
	run -1 grep -c PASSWORD page.html
}

@test "a page holds the recorded source with no option, and another file only if pointed to" {
	write_secret src/main.c
	sed -i s/PASSWORD/recorded_text/ src/main.c
	build_naming "$PWD/src/main.c"
	accrecord -q -o trace ./app
	accconvert --to otf2 trace -o pack.tar.zst
	for input in trace pack.tar.zst; do
		accreport html -o - "$input" | grep -c recorded_text
	done
	write_secret src/main.c
	for input in trace pack.tar.zst; do
		page_lacks_secret "$input" 2>messages
		grep -q 'lacks the text of .*src/main.c.*--source-dir' messages
	done
	accreport html -o - --source-dir src trace | grep -c PASSWORD
	run -0 accreport source main trace
	[[ $output == *PASSWORD*"has changed since"* ]]
}

@test "a file without a checksum is in no page, and is listed only if it is named like source" {
	for name in key secret.f90; do
		write_secret "home/$name"
		log_naming "$PWD/home/$name"
		page_lacks_secret job.log
		(cd home && page_lacks_secret ../job.log)
	done
	accreport source relax job.log | grep -c PASSWORD
	ln -sf key home/secret.f90
	run -0 accreport source relax job.log
	[[ $output != *PASSWORD* && $output == *"is not shown"* ]]
}

@test "the right checksum does not bring in a private file that is not named like source" {
	for name in .ssh/id_rsa token; do
		write_secret "$name"
		[[ $name == .* ]] || chmod 600 "$name"
		build_naming "$PWD/$name"
		accrecord -q -f -o trace ./app
		page_lacks_secret trace
	done
	chmod 644 token
	accreport html -o - trace | grep -c PASSWORD
}

@test "no recorded name leads out of --source-dir, or to a hidden file in it" {
	write_secret home/secret.f90
	write_secret project/.git/config.f90
	ln -s ../home/secret.f90 project/link.f90
	ln -s ../home project/folder
	for name in "$PWD/home/secret.f90" ../home/secret.f90 /a/../../home/secret.f90 link.f90 \
		folder/secret.f90 .git/config.f90; do
		log_naming "$name"
		page_lacks_secret --source-dir project job.log
	done
	log_naming /elsewhere/home/secret.f90
	accreport html -o - --source-dir project/folder job.log | grep -c PASSWORD
}

@test "finalising a recording from another machine vouches for no local file" {
	local spool at
	build_naming "$PWD/secret.c"
	accrecord -q --keep-spool -o own ./app
	mv own/spool.kept own/spool
	rm -r own/traces*
	cp -r own mailed
	for spool in mailed/spool/*.spool; do
		at=$(grep -aobF "$(</proc/sys/kernel/random/boot_id)" "$spool" | awk -F: 'NR == 1 { print $1 }')
		printf x | dd of="$spool" bs=1 seek="$at" conv=notrunc status=none
	done
	write_secret secret.c
	page_lacks_secret mailed
	accreport html -o - own | grep -c PASSWORD
}

@test "a device, a pipe or a huge file named as source holds no view up" {
	mkfifo pipe.f90
	ln -s /dev/zero zero.f90
	truncate -s 65M huge.f90
	for name in /dev/zero "$PWD"/{pipe,zero,huge}.f90; do
		log_naming "$name"
		timeout 60 accreport source relax --format json --source-dir . job.log >view.json
		holds '(.lines | length > 0) and all(.lines[]; .text == null)' view.json
		timeout 60 accreport advise job.log
		page_lacks_secret --source-dir . job.log
	done
}

@test "a link that leads out of a trace's folder is followed by no command" {
	gen_recording private 100 1 >/dev/null
	for file in traces.otf2 traces.def traces traces/0.evt traces/0.def; do
		rm -rf trace
		cp -r private trace
		mv "trace/$file" trace/moved
		ln -sr trace/moved "trace/$file"
		accreport flat trace
		ln -sfn "$PWD/private/$file" "trace/$file"
		run -1 accreport html trace
		[[ $output == *"trace/$file is a link that leads out"* ]]
		run -1 accconvert --to otf2 trace -o pack.tar.zst
	done
	write_secret key
	ln -s "$PWD/key" private/traces/7.evt
	run -0 accconvert --to otf2 private -o pack.tar.zst
	[[ $output == *"7.evt is left out"* ]]
	zstd -d pack.tar.zst
	run -1 grep -c PASSWORD pack.tar
}

@test "links in a pack are passed over" {
	gen_recording trace 100 2 >/dev/null
	mv trace/traces/1.evt outside.evt
	ln -s "$PWD/outside.evt" trace/traces/1.evt
	tar -cf pack.tar trace
	accreport flat --format json pack.tar >flat.json
	holds '.run.complete == false and any(.run.warnings[]; contains("1.evt"))'
}
