/* Whole folders and files. A function that returns an int returns 0 or an errno. */
#ifndef ACCPROF_BASE_FOLDERS_H
#define ACCPROF_BASE_FOLDERS_H

#include <stdbool.h>
#include <sys/stat.h>

/* The file type of an entry of the folder, without following a link; 0 if there is none. */
mode_t folder_entry_type(const char *folder, const char *name);

static inline bool folder_has(const char *folder, const char *name)
{
	return folder_entry_type(folder, name) != 0;
}

/*
 * Whether a file exists now. A network file system may answer lstat from what it saw some seconds
 * ago, but asks its server on an open.
 */
bool folder_has_file_now(const char *folder, const char *name);

/* Makes an empty file. Of all who try, on any host, one gets 0 and the others EEXIST. */
int folder_create_once(const char *folder, const char *name);

/* Makes this host forget a listing of the folder that it may have kept. */
void folder_refresh(const char *folder);

/* Whether any name in the folder's subfolder ends so. */
bool subfolder_has_suffix(const char *folder, const char *subfolder, const char *suffix);

/* Makes the folder and its parents, unless they exist. */
int folder_make(const char *path);

/* Removes a file, or a folder with all in it, following no link. It need not exist. */
int folder_remove(const char *path);
int folder_remove_entry(const char *folder, const char *name);

/* A file, or a folder with all in it, also to another file system. It appears whole. */
int folder_copy(const char *from, const char *to);
int folder_move(const char *from, const char *to);

/* Adds a file's contents to the end of another, which need not exist. */
int file_append(const char *from, const char *to);

/* Gives a file a second name, or a copy where the file system has no hard links. */
int file_link_or_copy(const char *from, const char *to);

#endif
