# Gives each test a copy of family.c's program, and lets a waiting one end: `load family`.

setup_file() {
	compile "$BATS_FILE_TMPDIR/family" family.c
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/family" .
}

teardown() {
	touch go
	chmod -R u+w .
}
