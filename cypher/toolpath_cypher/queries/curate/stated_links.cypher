// The links that people made to a source's tools.
@stated_links()
RETURN producer.name AS producer, consumer.name AS consumer, link.path AS path, link.parameter AS parameter,
       type(link) = 'UNLINKED' AS unlink
