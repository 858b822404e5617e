create table jobs (id bigint generated always as identity primary key, state text not null, payload text not null);
create index jobs_waiting on jobs (id) where state = 'waiting';
create table owners (id int primary key, done int not null, note text not null);
insert into jobs (state, payload) select case when n > 98000 then 'waiting' else 'done' end, repeat('x', 150)
  from generate_series(1, 100000) n;
insert into owners select n, 0, repeat('x', 150) from generate_series(1, 300000) n;
vacuum (freeze, analyze);
