use super::*;

#[derive(Default)]
struct Holder(Mutex<Option<Reservation>>);

impl Holder {
    fn of(pool: &Arc<Pool>, bytes: usize) -> Arc<Self> {
        let holder = Arc::new(Self::default());
        let reservation = pool.reserve_index(bytes, Arc::<Self>::downgrade(&holder)).unwrap();
        *holder.0.lock() = Some(reservation);
        holder
    }

    fn is_evicted(&self) -> bool {
        self.0.lock().is_none()
    }
}

impl Evictable for Holder {
    fn evict(&self) {
        self.0.lock().take();
    }
}

fn reserve(pool: &Arc<Pool>, bytes: usize) -> Result<Reservation> {
    let mut reservation = pool.open();
    reservation.resize(bytes)?;
    Ok(reservation)
}

#[tokio::test]
async fn one_call_is_refused_for_good_past_half_in_all() {
    let pool = Pool::new(1000);
    let error = on_own_account(async {
        let _first = reserve(&pool, 400).unwrap();
        reserve(&pool, 101).err().unwrap()
    });
    let error = error.await;
    assert_eq!(error.code, Code::TooLarge);
    assert!(!error.retryable);
}

#[test]
fn the_largest_are_refused_first() {
    let pool = Pool::new(1000);
    let mut large = reserve(&pool, 300).unwrap();
    let _other = reserve(&pool, 300).unwrap();
    assert!(large.resize(400).unwrap_err().retryable);
    assert_eq!(large.bytes(), 300);
    assert!(reserve(&pool, 100).is_ok());
}

#[test]
fn what_is_dropped_or_shrunk_is_given_back() {
    let pool = Pool::new(1000);
    let mut reservation = reserve(&pool, 500).unwrap();
    reservation.resize(100).unwrap();
    assert_eq!(pool.used(), 100);
    drop(reservation);
    assert_eq!(pool.used(), 0);
}

#[test]
fn no_index_is_evicted_while_there_is_room() {
    let pool = Pool::new(1000);
    let index = Holder::of(&pool, 500);
    assert!(reserve(&pool, 500).is_ok());
    assert!(!index.is_evicted());
}

#[test]
fn only_as_much_is_evicted_as_is_needed_and_the_largest_first() {
    let pool = Pool::new(1000);
    let small = Holder::of(&pool, 300);
    let large = Holder::of(&pool, 400);
    assert!(reserve(&pool, 400).is_ok());
    assert!(large.is_evicted());
    assert!(!small.is_evicted());
}
