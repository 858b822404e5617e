create table documents (id int primary key, folder int not null, title text not null, body text not null);
alter table documents alter body set storage external;
insert into documents select n, n % 499, 'document ' || n, repeat('x', 8000 + n % 9 * 1000) from generate_series(1, 8000) n;
create index on documents (folder);
vacuum (freeze, analyze);
