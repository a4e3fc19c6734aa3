# Two threads build records and pass them through a queue, so that one frees what another allocated.
use strict;
use threads;
use Thread::Queue;

my $queue = Thread::Queue->new;
$queue->limit = 500;
my $maker = threads->create(sub {
    for my $batch (1 .. 1500) {
        my %words = map { ("word$_" => "x" x ($_ % 40)) } 1 .. 200;
        $queue->enqueue([map { "$_=$words{$_}" } sort keys %words]);
    }
    $queue->end;
});
my $total = 0;
while (defined(my $lines = $queue->dequeue)) {
    my %words = map { split /=/, $_, 2 } @$lines;
    $total += keys %words;
}
$maker->join;
print "$total\n";
