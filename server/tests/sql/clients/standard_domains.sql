-- Queries modelled on information_schema's views cast to its domains.
SELECT 'a'::information_schema.sql_identifier AS name, 'b'::information_schema.character_data AS data,
  '1'::information_schema.cardinal_number + 1 AS number, 'NO'::information_schema.yes_or_no AS answer;
--> name | data | number | answer
--> a | b | 2 | NO
--> SELECT 1
