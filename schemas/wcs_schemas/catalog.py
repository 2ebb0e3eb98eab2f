"""The DuckDB catalog.

The tables declare no keys: DuckDB holds a key's index in memory, and that would grow with
the corpus. The writer deletes a page before it inserts it.
"""

TABLES = """
CREATE TABLE IF NOT EXISTS pages (
    id BIGINT NOT NULL,          -- the page's point id in Qdrant
    corpus VARCHAR NOT NULL,     -- the wiki or file that the page came from
    source_id VARCHAR NOT NULL,  -- its id there
    title VARCHAR NOT NULL,
    url VARCHAR NOT NULL,
    text VARCHAR NOT NULL,       -- the words that were embedded
    digest BIGINT NOT NULL       -- of the whole payload, to tell when the page has changed
);

CREATE TABLE IF NOT EXISTS page_categories (
    page_id BIGINT NOT NULL,
    category VARCHAR NOT NULL,
    is_maintenance BOOLEAN NOT NULL
);

-- A copy that outlives any change in Qdrant's file format.
CREATE TABLE IF NOT EXISTS page_vectors (
    page_id BIGINT NOT NULL,
    vector BLOB NOT NULL         -- little-endian float16
);

-- Pages committed here that Qdrant has not yet acknowledged.
CREATE TABLE IF NOT EXISTS pending_pages (page_id BIGINT NOT NULL);

CREATE VIEW IF NOT EXISTS categories AS
    SELECT category AS name, bool_or(is_maintenance) AS is_maintenance, count(*) AS pages
    FROM page_categories
    GROUP BY category;
"""
