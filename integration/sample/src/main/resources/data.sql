insert into book (title, author) values
  ('Middlemarch', 'George Eliot'),
  ('Moby-Dick', 'Herman Melville'),
  ('Persuasion', 'Jane Austen');
