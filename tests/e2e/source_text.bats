#!/usr/bin/env bats
# Whether the source that is shown is the text that ran, and where it is found.
load common

# build [COMPILER [FLAG...]]: app, from src/app.c, whose time is on line 8. The program is a minute old.
build() {
	mkdir -p src
	cat >src/app.c <<-'EOF'
		int main(void)
		{
			volatile double marked_sum = 0;

			// The loop.
			for (int i = 0; i < 30000000; i++)

				marked_sum += i;

			return 0;
		}
	EOF
	touch -d '2 minutes ago' src/app.c
	cp -p src/app.c original.c
	"${1:-gcc}" -g "${@:2}" "$PWD/src/app.c" -o app
	touch -d '1 minute ago' app
}

# verdict [OPTION...]: leaves source.json, advice.json and the page's data.json.
verdict() {
	[[ -d trace ]] || accrecord -q -o trace ./app
	accreport source main --format json "$@" trace >source.json
	accreport advise --format json "$@" trace >advice.json
	accreport html -o page.html "$@" trace
	data_of page.html
}

is_shown() {
	holds 'any(.lines[]; .line == 8 and (.text | contains("marked_sum +=")))' source.json
	holds "any(.listings[][0][]; .[1] == \"$1\" and any(.[2][]; .[0] == 8 and .[1] != null))" data.json
	holds 'any(.findings[]; .kind == "port-next" and .line == 6)' advice.json
}

is_withheld() {
	holds 'all(.lines[]; .text == null) and any(.lines[]; .line == 8 and .wall_s > 0)
		and any(.run.warnings[]; test("app.c is not the text that ran"))' source.json
	holds 'any(.listings[][0][]; .[1] == "edited")' data.json
	run -1 grep marked_sum page.html advice.json
	holds 'any(.run.warnings[]; test("app.c is not the text that ran"))' advice.json
}

@test "source that was edited between build and run is withheld, until the original is named" {
	build
	sed -i '2a // one more line' src/app.c
	verdict
	is_withheld
	mkdir old
	cp original.c old/app.c
	verdict --source-dir old
	is_shown unsure
}

@test "the edit is noticed although the program was copied after it" {
	build
	sed -i '2a // one more line' src/app.c
	touch app
	verdict
	is_withheld
}

@test "a fresh copy of the source is shown, with the doubt that remains" {
	build
	verdict
	is_shown ''
	holds '.run.warnings == []' source.json
	rm -r trace
	touch src/app.c
	verdict
	is_shown unsure
	holds 'any(.run.warnings[]; test("app.c may not be the text that ran"))' source.json
}

@test "the compiler's MD5 settles it either way" {
	need clang
	build clang -gdwarf-5 -gz
	touch src/app.c
	verdict
	is_shown ''
	rm -r trace
	sed -i 's/30000000/40000000/' src/app.c
	touch -d '2 minutes ago' src/app.c
	verdict
	is_withheld
	mkdir old
	cp original.c old/app.c
	verdict --source-dir old
	is_shown ''
}

@test "--source-dir OLD=NEW finds the source of a build with mapped or relative paths" {
	for old in /spack/stage/app-1.0 .; do
		rm -rf trace tree
		build gcc "-ffile-prefix-map=$PWD=$old"
		mkdir tree
		mv src tree/renamed
		verdict
		holds 'all(.lines[]; .text == null) and any(.run.warnings[]; contains("OLD=NEW"))' source.json
		verdict --source-dir "/other=/nowhere:$old/src=tree/renamed"
		is_shown ''
	done
}
