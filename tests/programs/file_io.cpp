// Each routine does one kind of input or output, or of work that is none.
// Prints the seconds that each spent in input and output, by the program's own clock.
#include <chrono>
#include <cstdio>
#include <fcntl.h>
#include <fstream>
#include <unistd.h>

#define ROUTINE extern "C" __attribute__((noipa))

static char block[1 << 16];

ROUTINE void with_stdio()
{
	FILE *file = fopen("numbers.txt", "w+");
	double value;

	for (int i = 0; i < 20000; i++)
		fprintf(file, "%f\n", i / 3.0);
	rewind(file);
	while (fscanf(file, "%lf", &value) == 1)
		continue;
	rewind(file);
	while (fgets(block, 100, file))
		continue;
	fclose(file);
}

ROUTINE void with_descriptors()
{
	int fd = open("blocks", O_RDWR | O_CREAT | O_TRUNC, 0600);

	for (int i = 0; i < 50 && write(fd, block, sizeof(block)) > 0; i++)
		continue;
	fsync(fd);
	for (off_t at = 0; pread(fd, block, 512, at) > 0; at += 512)
		continue;
	close(fd);
}

ROUTINE void with_streams()
{
	std::fstream file("stream.txt", std::ios::in | std::ios::out | std::ios::trunc);
	double value;

	for (int i = 0; i < 20000; i++)
		file << i / 3.0 << ' ' << i << '\n';
	file.seekg(0);
	while (file >> value)
		continue;
}

ROUTINE void in_memory()
{
	double value;

	for (int i = 0; i < 20000; i++) {
		snprintf(block, 100, "%f", i / 3.0);
		sscanf(block, "%lf", &value);
	}
}

ROUTINE void asleep()
{
	usleep(10000);
}

static void measure(const char *name, void (*work)(), double share)
{
	auto start = std::chrono::steady_clock::now();
	std::chrono::duration<double> taken{};

	for (; taken.count() < 0.3; taken = std::chrono::steady_clock::now() - start)
		work();
	printf("%s %f\n", name, share * taken.count());
}

int main()
{
	measure("with_stdio", with_stdio, 1);
	measure("with_descriptors", with_descriptors, 1);
	measure("with_streams", with_streams, 1);
	measure("in_memory", in_memory, 0);
	measure("asleep", asleep, 0);
}
