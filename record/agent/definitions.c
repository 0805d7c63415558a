#include "record/agent/definitions.h"

#include <string.h>

#include "record/agent/thread.h"

enum { NAME_MAX_LENGTH = SPOOL_RECORD_MAX - sizeof(struct spool_name) - 1 };

static _Atomic uint32_t last_ids[SPOOL_THREAD_BEGIN + 1];

uint32_t definition_id(enum spool_type type)
{
	return ++last_ids[type];
}

void definitions_reset(void)
{
	for (int type = 0; type <= SPOOL_THREAD_BEGIN; type++)
		last_ids[type] = 0;
}

uint64_t hash_text(const char *text)
{
	size_t length = strlen(text);
	uint64_t hash = length, word;

	for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = hash_words(hash, word);
	}
	for (word = 0; length--;)
		word = word << 8 | (uint8_t)text[length];
	return hash_words(hash, word);
}

uint32_t agent_name(struct thread *thread, const char *text)
{
	struct spool_name *record;
	struct id_slot *slot;
	size_t length;

	if (!text)
		return 0;
	slot = id_cache_slot(&thread->known.names, hash_text(text), 0);
	if (slot->id)
		return slot->id;
	slot->id = definition_id(SPOOL_NAME);
	length = strnlen(text, NAME_MAX_LENGTH);
	record = agent_record(thread, SPOOL_NAME, slot->id, sizeof(*record) + length + 1);
	if (record) {
		memcpy(record->text, text, length);
		agent_commit(thread);
	}
	return slot->id;
}

uint32_t agent_region(struct thread *thread, struct spool_region definition)
{
	uint32_t kind =
		(uint32_t)definition.paradigm << 24 | definition.action << 16 | definition.role;
	struct id_slot *slot =
		id_cache_slot(&thread->known.regions, (uint64_t)definition.name << 32 | kind,
	                      (uint64_t)definition.file << 32 | definition.line);
	struct spool_region *record;

	if (slot->id)
		return slot->id;
	slot->id = definition_id(SPOOL_REGION);
	record = agent_record(thread, SPOOL_REGION, slot->id, sizeof(*record));
	if (record) {
		/* An older reader takes any other value for damage. */
		if (definition.paradigm == role_row(definition.role)->paradigm)
			definition.paradigm = PARADIGM_NONE;
		definition.head = record->head;
		*record = definition;
		agent_commit(thread);
	}
	return slot->id;
}

uint32_t definition_path(struct thread *thread, uint32_t parent, uint32_t module, uint64_t address)
{
	struct id_slot *slot =
		id_cache_slot(&thread->known.paths, address, (uint64_t)parent << 32 | module);
	struct spool_path *record;

	if (slot->id)
		return slot->id;
	slot->id = definition_id(SPOOL_PATH);
	record = stream_begin(&thread->stream, SPOOL_PATH, slot->id, sizeof(*record));
	if (record) {
		*record = (struct spool_path){ record->head, parent, module, address };
		stream_commit(&thread->stream);
	}
	return slot->id;
}
