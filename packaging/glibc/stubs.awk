# For make-stubs. Reads "library NAME" lines, each followed by readelf's list of its symbols. Writes
# folder/NAME.s and folder/NAME.map, which define each symbol as glibc `oldest` had it.

BEGIN {
	# What moved into libc from libraries that get no stub, and what marks the emptied ones.
	LEFT_OUT = "^_*(dn|res|ns|gai)_|^getaddrinfo_a$|^__isnanf128$|_version_placeholder$"
}

function number(version, parts) {
	split(version, parts, ".")
	return parts[1] * 1000000 + parts[2] * 1000 + parts[3]
}

# glibc 2.32 to 2.34 moved these into libc, and gave each a new default version, or none.
function former_library(name) {
	if (name ~ /^_*(pthread|sem|thrd|mtx|cnd|tss)_|^call_once$/) return "libpthread.so.0"
	if (name ~ /^dl(addr|close|error|info|m?open|v?sym)/) return "libdl.so.2"
	if (name ~ /^_*(aio|lio|mq|shm|timer)_/) return "librt.so.1"
	if (name ~ /^(forkpty|openpty|login|login_tty|logout|logwtmp)$/) return "libutil.so.1"
	return "libc.so.6"
}

$1 == "library" {
	library = $2
	libraries[library] = 1
}

# "12: ADDRESS SIZE TYPE BINDING VISIBILITY SECTION NAME@VERSION", with @@ for the default version.
$4 ~ /^(I?FUNC|OBJECT)$/ && $NF ~ /@GLIBC_[0-9.]+$/ {
	split($NF, words, /@+GLIBC_/)
	key = library " " words[1]
	if (number(words[2]) > number(oldest) || words[1] ~ LEFT_OUT)
		next
	if (!(key in version) || number(words[2]) > number(version[key])) {
		version[key] = words[2]
		is_default[key] = $NF ~ /@@/
		address[key] = $2
		size[key] = $3
		is_variable[key] = $4 == "OBJECT"
		is_weak[key] = $5 == "WEAK"
	}
}

END {
	for (key in version) {
		split(key, words, " ")
		name = words[2]
		library = words[1] == "libc.so.6" && !is_default[key] ? former_library(name) : words[1]
		exported[library, version[key]] = exported[library, version[key]] " " name ";"
		label = (is_weak[key] ? ".weak " : ".globl ") name "\n.type " name
		if (!is_variable[key]) {
			print ".text\n" label ", %function\n" name ": .long 0" >(folder "/" library ".s")
			continue
		}
		# A program copies a variable with its aliases, such as environ and __environ, and the
		# linker knows those by their common address.
		place = library SUBSEP address[key]
		labels[place] = labels[place] label ", %object\n.size " name ", " size[key] "\n" name ":\n"
		room[place] = room[place] > size[key] + 0 ? room[place] : size[key] + 0
	}
	for (place in labels) {
		split(place, words, SUBSEP)
		print ".data\n.balign 32\n" labels[place] ".skip " room[place] + 1 >(folder "/" words[1] ".s")
	}
	for (node in exported) {
		split(node, words, SUBSEP)
		print "GLIBC_" words[2] " {" exported[node] " };" >(folder "/" words[1] ".map")
	}
	for (library in libraries) {
		print ".section .note.GNU-stack, \"\", %progbits" >(folder "/" library ".s")
		print "GLIBC_PRIVATE { };" >(folder "/" library ".map")
	}
}
